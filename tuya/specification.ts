import { isRecord } from "@agentkit/core/internal";
import { type Additions, complete } from "./additions.ts";
import type { ProductCorrections, TuyaCorrections } from "./corrections.ts";
import { type Entries, entriesOf, type Entry, type PointLists } from "./entries.ts";
import type { HexDigits } from "./hex_colours.ts";
import { isKnownIncomplete, knownCorrections } from "./known_faults.ts";
import { namesDoorControl, namesMainSwitch, namesSecret, namesWipe } from "./point_names.ts";
import { standardRule } from "./standard_points.ts";
import type { TuyaSetting } from "./types.ts";
import { unitOf } from "./units.ts";
import { trimmedText } from "./words.ts";

const MAX_JSON_DEPTH = 3;

/** A whole number on the wire that stands for itself divided by `divisor`. */
export interface NumberRule {
  type: "number";
  min: number;
  max: number;
  step: number;
  divisor: number;
  unit?: string;
  /** Set on a curtain's position, which can be any whole number whatever its step says. */
  isPosition?: boolean;
  /** Set where a correction says which way a position runs. */
  zeroIsClosed?: boolean;
}

/** A rule that says enough for a value to be checked. */
export type WriteRule =
  | NumberRule
  | { type: "boolean" }
  | { type: "enum"; choices: string[] }
  | { type: "string"; maxlen?: number }
  | { type: "json"; fields: Map<string, WriteRule>; hexDigits?: HexDigits };

/**
 * What one point holds. `vague` is a point whose specification leaves out what matters, and `phase`
 * is a meter's volts, amps and watts in one value.
 */
export type Rule =
  | WriteRule
  | { type: "bitmap"; labels: string[] }
  | { type: "raw" | "vague" | "phase" };

/** All that Tuya says of a product's points. */
export interface Description {
  standard: PointLists;
  /** The maker's own points, where they were read. */
  thingModel?: PointLists;
}

/** A product's points. One code can be read and written under different rules. */
export interface Specification {
  readable: Map<string, Rule>;
  writable: Map<string, Rule>;
  /** Whether it has no standard points, so that all of them go by the thing model's endpoints. */
  isThingModel: boolean;
  additions: Additions;
  /** The codes whose names say that they work a door, a lock or an alarm. */
  doorControls: string[];
  /** The codes whose names say that they switch the device itself. */
  mainSwitches: string[];
}

/** Reads Tuya's description of a product. An app's correction of a point replaces a built-in one. */
export function parseSpecification(
  description: Description,
  device: { productId: string; category: string },
  appCorrections: TuyaCorrections,
): Specification {
  const standard = entriesOf(description.standard);
  const model = entriesOf(description.thingModel ?? {});
  const isThingModel = standard.written.size + standard.reported.size === 0;
  const { entries, additions } = isThingModel
    ? complete(model, entriesOf({}))
    : complete(standard, model, { takesAll: isKnownIncomplete(device.productId) });
  const corrections = { ...knownCorrections(device, entries), ...appCorrections[device.productId] };
  for (const code of withheldByName(entries)) corrections[code] = { ignore: true };

  const set = rulesOf(entries.written, corrections);
  const reported = rulesOf(entries.reported, corrections);
  const rules = new Map([...reported, ...set]);
  const product = { category: device.category, isThingModel, rules, corrections };
  const spec: Specification = {
    readable: new Map(),
    writable: new Map(),
    isThingModel,
    additions,
    doorControls: codesWhere(entries.written, namesDoorControl),
    mainSwitches: codesWhere(entries.written, namesMainSwitch),
  };
  for (const code of new Set([...set.keys(), ...reported.keys()])) {
    const written = set.get(code);
    const read = reported.get(code);
    // Packed data stays withheld even if only one half calls it so.
    const readable = written?.type === "raw" ? written : clearer(read, written);
    spec.readable.set(code, standardRule(code, readable, product));
    if (written) spec.writable.set(code, standardRule(code, clearer(written, read), product));
  }
  return spec;
}

function withheldByName({ written, reported }: Entries): string[] {
  return [
    ...codesWhere(written, namesWipe),
    ...codesWhere(written, namesSecret),
    ...codesWhere(reported, namesSecret),
  ];
}

function codesWhere(
  entries: Map<string, Entry>,
  holds: (entry: Entry, code: string) => boolean,
): string[] {
  return [...entries].filter(([code, entry]) => holds(entry, code)).map(([code]) => code);
}

/** Makers often fill in only one half of a specification, which then speaks for both. */
function clearer(own: Rule | undefined, other: Rule | undefined): Rule {
  return own && own.type !== "vague" ? own : other ?? { type: "vague" };
}

function rulesOf(entries: Map<string, Entry>, corrections: ProductCorrections): Map<string, Rule> {
  const rules = new Map<string, Rule>();
  for (const [code, { type, values }] of entries) {
    const correction = corrections[code];
    // A raw point is neither shown nor set, which is what ignoring one means.
    rules.set(code, ruleFor(correction?.ignore ? "raw" : type, { ...values, ...correction }));
  }
  return rules;
}

function ruleFor(type: string, values: Record<string, unknown>, depth = 0): Rule {
  switch (type) {
    case "boolean":
      return { type: "boolean" };
    case "integer":
      return numberRule(values);
    case "":
    case "enum":
      // An infrared remote calls its numbers enums, and gives them bounds in place of choices.
      return Array.isArray(values.range) && values.range.length > 0
        ? { type: "enum", choices: values.range.map(String) }
        : numberRule(values);
    case "string":
      return { type: "string", maxlen: numberOf(values.maxlen) || undefined };
    case "json":
      return jsonRule(values, depth);
    case "bitmap":
    case "fault":
      return {
        type: "bitmap",
        labels: Array.isArray(values.label) ? values.label.map(String) : [],
      };
    default:
      return { type: "raw" };
  }
}

function numberRule(values: Record<string, unknown>): Rule {
  const [min, max, step] = [values.min, values.max, values.step].map(numberOf);
  const divisor = numberOf(values.divisor) || 10 ** numberOf(values.scale);
  if (!(min <= max && divisor > 0 && divisor < Infinity)) return { type: "vague" };
  const unit = unitOf(trimmedText(values.unit)) || undefined;
  const zeroIsClosed = typeof values.zeroIsClosed === "boolean" ? values.zeroIsClosed : undefined;
  return { type: "number", min, max, step: step >= 1 ? step : 1, divisor, unit, zeroIsClosed };
}

function jsonRule(values: Record<string, unknown>, depth: number): Rule {
  const fields = new Map<string, WriteRule>();
  for (const [name, field] of Object.entries(values)) {
    if (!isRecord(field) || depth >= MAX_JSON_DEPTH) return { type: "vague" };
    const rule = ruleFor(fieldType(field), field, depth + 1);
    if (!isCheckable(rule)) return { type: "vague" };
    fields.set(name, rule);
  }
  return fields.size > 0 ? { type: "json", fields } : { type: "vague" };
}

/** A field of a Json point names no type, so its limits have to tell. */
function fieldType(limits: Record<string, unknown>): string {
  if ("range" in limits) return "enum";
  return "max" in limits ? "integer" : "json";
}

/** Whether a value can be checked against `rule`. */
export function isCheckable(rule: Rule): rule is WriteRule {
  return !["bitmap", "raw", "vague", "phase"].includes(rule.type);
}

/** A number that Tuya may have quoted, else `NaN`. */
export function numberOf(value: unknown): number {
  if (typeof value === "number") return value;
  // `Number` reads blank text as 0.
  return typeof value === "string" && value.trim() !== "" ? Number(value) : NaN;
}

/** A wire number in human units, free of binary fractions such as 0.30000000000000004. */
export function toHuman(raw: number, { divisor }: NumberRule): number {
  return divisor === 1 ? raw : Number((raw / divisor).toPrecision(15));
}

/** What `rule` allows, in human units. */
export function settingOf(code: string, rule: WriteRule): TuyaSetting {
  switch (rule.type) {
    case "number": {
      const [min, max, step] = [rule.min, rule.max, rule.step].map((raw) => toHuman(raw, rule));
      return { code, type: "number", min, max, step, ...(rule.unit && { unit: rule.unit }) };
    }
    case "json":
      return { code, type: "json", fields: [...rule.fields].map((field) => settingOf(...field)) };
    default:
      return { code, ...structuredClone(rule) };
  }
}
