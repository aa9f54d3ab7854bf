/** Which of a device's points a model may read and write, and how it reads them. */
import { isRecord, parseJson } from "@agentkit/core/internal";
import { isCommonControl, isCommonPoint } from "./common_points.ts";
import { colourFromHex } from "./hex_colours.ts";
import type { KnownDevice } from "./own_devices.ts";
import { percentagesOf } from "./percentages.ts";
import { readPhase } from "./phases.ts";
import {
  isCheckable,
  numberOf,
  type Rule,
  settingOf,
  toHuman,
  type WriteRule,
} from "./specification.ts";
import type { TuyaCommand, TuyaReading, TuyaSetting } from "./types.ts";

const DESTRUCTIVE = /factory|^(?:reset|sd_format)$/i;
const PRIVATE =
  /(?<![a-z])(?:ip(?:v[46]|addr(?:ess)?)?|mac|imei|iccid|lat|lon|lng|gps|pin|pwd|psw|ssid)(?![a-z])|latitude|longitude|coordinate|location|passw|passcode|secret|token|local_?key/i;
const ADDRESS_OR_POSITION = /\b\d{1,3}(?:\.\d{1,3}){3}\b|\d\.\d{3,16}[,; ]{1,2}-?\d{1,3}\.\d{3}/;

/** Whether `value` reads as an enum's choice, and so not as packed data or a number. */
export function isPlainWord(value: unknown): value is string {
  return typeof value === "string" && /^[a-z][a-z_]{0,31}$/.test(value);
}

/** Whether a point is kept from the model altogether. `rule` is absent for an unspecified one. */
export function isWithheld({ kind, ignored }: KnownDevice, code: string, rule?: Rule): boolean {
  if (DESTRUCTIVE.test(code) || ignored.includes(code) || rule?.type === "raw") return true;
  if (rule?.type === "boolean" || rule?.type === "enum" || rule?.type === "bitmap") return false;
  // Locks pack access codes into points of any free-form type.
  return PRIVATE.test(code) || (kind === "lock" && rule?.type !== "number");
}

/** The points that may be set. */
export function writableRules(device: KnownDevice): Map<string, WriteRule> {
  const rules = new Map<string, WriteRule>();
  for (const [code, rule] of device.spec?.writable ?? []) {
    if (isCheckable(rule) && !isWithheld(device, code, rule)) rules.set(code, rule);
  }
  return rules;
}

/** The points that may be set when there is no specification, each with what it now reads. */
export function unspecifiedControls(device: KnownDevice): TuyaReading[] {
  return readStatus(device).filter(({ code }) => isCommonControl(code));
}

/** What each reading of a device can be, those that it has not yet reported included. */
export function readablePoints(device: KnownDevice): TuyaSetting[] {
  const points = new Map<string, TuyaSetting>();
  for (const { code, value } of readStatus(device)) {
    const type = typeof value;
    if (type === "boolean" || type === "number" || type === "string") {
      points.set(code, { code, type });
    } else if (value !== undefined) points.set(code, { code, type: "json" });
  }
  for (const [code, rule] of device.spec?.readable ?? []) {
    if (isCheckable(rule) && !isWithheld(device, code, rule)) {
      points.set(code, settingOf(code, rule));
    }
  }
  return [...points.values()];
}

/** A device's status in human units. A value that breaks its own rule is still shown. */
export function readStatus(device: KnownDevice): TuyaReading[] {
  return device.status.flatMap((point) => readPoint(device, point));
}

/** What one wire value of a device says: nothing if it is withheld, and three things for a phase. */
export function readPoint(device: KnownDevice, { code, value }: TuyaCommand): TuyaReading[] {
  const rule = device.spec?.readable.get(code) ??
    (typeof value === "boolean" ? { type: "boolean" } : undefined);
  if (isWithheld(device, code, rule)) return [];
  const mayBeSecret = !device.spec && typeof value !== "boolean" && !isCommonPoint(code);
  if (mayBeSecret) return [];
  if (rule?.type === "phase") return readPhase(code, value);
  const reading = read(value, rule ?? { type: "vague" });
  return reading ? [{ code, ...reading, ...percentagesOf(device, code, reading.value) }] : [];
}

function read(value: unknown, rule: Rule): Omit<TuyaReading, "code"> | undefined {
  if (value === undefined || value === null || value === "") return undefined;
  const number = numberOf(value);
  switch (rule.type) {
    case "number":
      if (!Number.isFinite(number)) break;
      return { value: toHuman(number, rule), ...(rule.unit && { unit: rule.unit }) };
    case "boolean":
      if (/^(?:true|false|1|0)$/.test(`${value}`)) return { value: /true|1/.test(`${value}`) };
      break;
    case "bitmap":
      if (Number.isSafeInteger(number) && number >= 0) {
        return { value: raisedFlags(number, rule.labels) };
      }
      break;
    case "enum":
      return shown(typeof value === "object" ? value : String(value));
    case "string":
      return shown(value);
    case "json":
      if (typeof value !== "string") return shown(readJson(value, rule));
      return shown(readJson(rule.hexDigits ? colourFromHex(value) : parseJson(value), rule));
  }
  if (typeof value === "number") return { raw: value };
  return typeof value === "boolean" || isPlainWord(value) ? { value } : undefined;
}

/** A free-form value, unless it holds an address, a position or a secret. */
function shown(value: unknown): { value: unknown } | undefined {
  if (value === undefined) return undefined;
  const text = typeof value === "string" ? value : JSON.stringify(value);
  const hasFields = /[:=]/.test(text);
  return ADDRESS_OR_POSITION.test(text) || (hasFields && PRIVATE.test(text))
    ? undefined
    : { value };
}

function readJson(value: unknown, rule: WriteRule | undefined): unknown {
  if (rule?.type === "number" && typeof value === "number") return toHuman(value, rule);
  if (rule?.type !== "json") return value;
  if (Array.isArray(value)) return value.filter(isRecord).map((item) => readJson(item, rule));
  if (!isRecord(value)) return undefined;
  return Object.fromEntries(
    Object.entries(value).map(([name, field]) => [name, readJson(field, rule.fields.get(name))]),
  );
}

function raisedFlags(bits: number, labels: string[]): string[] {
  const lowestFirst = [...bits.toString(2)].reverse();
  return lowestFirst.flatMap((bit, index) => bit === "1" ? [labels[index] ?? `bit_${index}`] : []);
}
