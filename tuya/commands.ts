/** Checks commands in human units and turns them into what the wire carries. */
import { AgentKitError, isAgentKitError } from "@agentkit/core";
import { ellipsize, isRecord, parseJson } from "@agentkit/core/internal";
import type { Hsv } from "./colours.ts";
import { colourFromHex, colourToHex, type HexDigits } from "./hex_colours.ts";
import type { KnownDevice } from "./own_devices.ts";
import { isPlainWord, isWithheld, unspecifiedControls, writableRules } from "./points.ts";
import { type NumberRule, settingOf, type WriteRule } from "./specification.ts";
import type { TuyaCommand, TuyaSetting } from "./types.ts";
import { unitOf } from "./units.ts";
import { spelled } from "./words.ts";

const MAX_COMMANDS = 50;
const MAX_VALUE_LENGTH = 4096;
const MAX_LISTED = 60;
/** Points whose own value is signed, so that a plus sign has one reading. */
const OFFSET_CODE = /correction|calibration|offset/;

/** Throws `invalid_arguments` unless `commands` is a list of reasonable size. */
export function requireCommands(commands: readonly TuyaCommand[]): void {
  const isCommand = (command: unknown) =>
    isRecord(command) && typeof command.code === "string" && command.value !== undefined;
  const count = Array.isArray(commands) && commands.every(isCommand) ? commands.length : 0;
  if (count >= 1 && count <= MAX_COMMANDS) return;
  const message = `Give from 1 to ${MAX_COMMANDS} commands, each with a code and a value`;
  throw new AgentKitError("invalid_arguments", message);
}

/** The wire form of `commands`. One that the specification does not allow refuses them all. */
export function encodeCommands(
  commands: readonly TuyaCommand[],
  device: KnownDevice,
): TuyaCommand[] {
  const rules = writableRules(device);
  const codes = [...rules.keys()];
  return distinct(commands.map(({ code: typed, value }) => {
    const code = spelled(typed, codes);
    if (code === undefined) {
      const others = codes.length > 0 ? `these can: ${listed(codes)}` : "nothing can";
      const message = `${quote(typed)} cannot be set on this device; ${others}`;
      throw new AgentKitError("unsupported_command", message);
    }
    const rule = rules.get(code)!;
    if (rule.type === "number" && /^\s*\+/.test(asText(value)) && !OFFSET_CODE.test(code)) {
      const message = `${quote(value)} could mean that much more; ` +
        `${code} takes the new value itself`;
      throw new AgentKitError("unsupported_value", message);
    }
    const wire = asText(value).length > MAX_VALUE_LENGTH ? undefined : encode(value, rule);
    if (wire === undefined) {
      const message = `${code} takes ${allowed(settingOf(code, rule))}, not ${quote(value)}`;
      throw new AgentKitError("unsupported_value", message);
    }
    if (rule.type !== "json") return { code, value: wire };
    return { code, value: jsonText(wire, rule) };
  }));
}

/** The text that carries a Json point's fields. */
export function jsonText(fields: unknown, { hexDigits }: { hexDigits?: HexDigits }): string {
  return hexDigits ? colourToHex(fields as Hsv, hexDigits) : JSON.stringify(fields);
}

/**
 * The wire form of `commands` for a device whose specification is not to hand. Its status shows
 * which standard controls are switches or words; a number's scale cannot be told, so none is sent.
 */
export function encodeUnspecified(
  commands: readonly TuyaCommand[],
  device: KnownDevice,
  cause: unknown,
): TuyaCommand[] {
  const current = new Map(unspecifiedControls(device).map(({ code, value }) => [code, value]));
  return distinct(commands.map(({ code: typed, value }) => {
    const code = spelled(typed, [...current.keys()]);
    if (code !== undefined) {
      const now = current.get(code);
      const word = asText(value).trim().toLowerCase();
      if (typeof now === "boolean" && BOOLEANS.has(word)) {
        return { code, value: BOOLEANS.get(word) };
      }
      if (isPlainWord(now) && isPlainWord(word)) return { code, value: word };
    } else if (isWithheld(device, typed)) {
      throw new AgentKitError("unsupported_command", `${quote(typed)} cannot be set`);
    }
    throw unspecified(`${quote(value)} for ${quote(typed)}`, cause);
  }));
}

/** The error for `what` when the specification is missing, for want of one or through `cause`. */
export function unspecified(what: string, cause: unknown): AgentKitError {
  if (isAgentKitError(cause, "rate_limited")) return cause;
  const why = cause instanceof Error ? cause.message : "Tuya has none for this product";
  const message = `${what} cannot be checked without the device's specification (${why})`;
  return new AgentKitError("specification_unavailable", message, { cause });
}

function distinct(commands: TuyaCommand[]): TuyaCommand[] {
  const values = new Map(commands.map(({ code, value }) => [code, value]));
  const clash = commands.find(({ code, value }) => values.get(code) !== value);
  if (clash) throw new AgentKitError("unsupported_value", `${clash.code} is given two values`);
  return [...values].map(([code, value]) => ({ code, value }));
}

const BOOLEANS = /* @__PURE__ */ new Map([
  ["true", true],
  ["on", true],
  ["yes", true],
  ["1", true],
  ["false", false],
  ["off", false],
  ["no", false],
  ["0", false],
]);

/** The boolean that a word such as "on" stands for, if any. */
export function booleanOf(text: string): boolean | undefined {
  return BOOLEANS.get(text.trim().toLowerCase());
}

/** The wire value, or `undefined` when `rule` does not allow `value`. */
function encode(value: unknown, rule: WriteRule): unknown {
  if (rule.type === "json") {
    if (typeof value !== "string") return encodeFields(value, rule.fields);
    const text = value.trim();
    const hexColour = text.length === rule.hexDigits ? colourFromHex(text) : undefined;
    return encodeFields(hexColour ?? parseJson(text), rule.fields);
  }
  if (typeof value === "object") return undefined;
  const text = String(value);
  switch (rule.type) {
    case "boolean":
      return booleanOf(text);
    case "enum":
      return spelled(text, rule.choices);
    case "string":
      return text.length <= (rule.maxlen ?? Infinity) ? text : undefined;
    case "number":
      return encodeNumber(text, rule);
  }
}

function encodeNumber(text: string, rule: NumberRule): number | undefined {
  const [, digits, suffix] = /^([+-]?[\d.,]+)(.*)$/s.exec(text.trim().replace("−", "-")) ?? [];
  // A comma is a decimal mark, except in "1,000", which could be either.
  if (!digits || /,\d{3}$/.test(digits)) return undefined;
  const unit = unitOf(suffix).toLowerCase();
  const isDegrees = /^(?:°|degrees?)$/.test(unit) && rule.unit?.startsWith("°");
  if (unit && unit !== rule.unit?.toLowerCase() && !isDegrees) return undefined;

  const exact = Number(digits.replace(",", ".")) * rule.divisor;
  const raw = Math.round(exact) + 0; // Adding 0 turns -0 into 0.
  const onStep = rule.isPosition || (raw - rule.min) % rule.step === 0 || raw === rule.max;
  const fits = Math.abs(exact - raw) < 1e-6 && raw >= rule.min && raw <= rule.max;
  return fits && onStep ? raw : undefined;
}

function encodeFields(value: unknown, fields: Map<string, WriteRule>): unknown {
  if (!isRecord(value) || Object.keys(value).length !== fields.size) return undefined;
  const names = [...fields.keys()];
  const given = new Map(Object.entries(value).map(([name, item]) => [spelled(name, names), item]));
  const wire: [string, unknown][] = [];
  for (const [name, rule] of fields) {
    const item = given.get(name);
    // Tuya specifies a list, such as a light scene's steps, by the fields of one item.
    const isList = rule.type === "json" && Array.isArray(item);
    const items = (isList ? item : [item]).map((one) => encode(one, rule));
    if (!given.has(name) || items.includes(undefined)) return undefined;
    wire.push([name, isList ? items : items[0]]);
  }
  return Object.fromEntries(wire);
}

function allowed({ type, min, max, step, unit, choices, maxlen, fields }: TuyaSetting): string {
  switch (type) {
    case "boolean":
      return "true or false";
    case "number":
      return `a number from ${min} to ${max}${unit ? ` ${unit}` : ""} in steps of ${step}`;
    case "enum":
      return `one of ${listed(choices!)}`;
    case "string":
      return `text of at most ${maxlen ?? MAX_VALUE_LENGTH} characters`;
    case "json":
      return `JSON with ${listed(fields!.map((field) => `${field.code} (${allowed(field)})`))}`;
  }
}

function listed(items: string[]): string {
  const rest = items.length - MAX_LISTED;
  return items.slice(0, MAX_LISTED).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

function asText(value: unknown): string {
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

function quote(value: unknown): string {
  return JSON.stringify(ellipsize(asText(value), 60));
}
