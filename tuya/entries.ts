/** The points of a product as Tuya lists them, before their limits are made into rules. */
import { isRecord, parseJson } from "@agentkit/core/internal";
import { trimmedText } from "./words.ts";

/** A thing model's names for two of the standard types. */
const STANDARD_TYPES: Record<string, string> = { bool: "boolean", value: "integer" };

/** Tuya's two lists of points: `functions` can be set, and `status` is reported. */
export interface PointLists {
  functions?: unknown;
  status?: unknown;
}

/** One point's type in lower case, and its limits. */
export interface Entry {
  /** What its maker calls it, which can be empty. */
  name: string;
  type: string;
  values: Record<string, unknown>;
}

/** A product's points by code. One code can be read and written under different limits. */
export interface Entries {
  written: Map<string, Entry>;
  reported: Map<string, Entry>;
}

/** Reads both lists. A malformed entry spoils only its own point. */
export function entriesOf({ functions, status }: PointLists): Entries {
  return { written: byCode(functions), reported: byCode(status) };
}

/** The choices of an enum, and none for any other point. */
export function choicesOf(entry: Entry | undefined): string[] {
  const range = entry?.values.range;
  return Array.isArray(range) ? range.map(String) : [];
}

function byCode(list: unknown): Map<string, Entry> {
  const entries = new Map<string, Entry>();
  for (const point of Array.isArray(list) ? list.filter(isRecord) : []) {
    const type = trimmedText(point.type).toLowerCase();
    const values = typeof point.values === "string" ? parseJson(point.values) : point.values;
    entries.set(trimmedText(point.code), {
      name: trimmedText(point.name),
      type: STANDARD_TYPES[type] ?? type,
      values: isRecord(values) ? values : {},
    });
  }
  return entries;
}
