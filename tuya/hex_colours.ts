/** Colours as devices write them: as hex digits, where Tuya has not turned them into JSON. */
import type { Hsv } from "./colours.ts";
import { type OwnDevice, wireValue } from "./own_devices.ts";
import type { Rule } from "./specification.ts";
import { COLOUR_CODES, hexColourRule } from "./standard_points.ts";

/**
 * Twelve digits are four each of hue, saturation and value. Fourteen, on older lights, are two each
 * of red, green and blue, four of hue, and two each of saturation and value.
 */
export type HexDigits = 12 | 14;

const SHORT_FORM = /^([\da-f]{4})([\da-f]{4})([\da-f]{4})$/i;
const LONG_FORM = /^[\da-f]{6}([\da-f]{4})([\da-f]{2})([\da-f]{2})$/i;

/** Reads either form. */
export function colourFromHex(text: string): Hsv | undefined {
  const parts = SHORT_FORM.exec(text) ?? LONG_FORM.exec(text);
  if (!parts) return undefined;
  const [h, s, v] = parts.slice(1).map((part) => parseInt(part, 16));
  return { h, s, v };
}

/** Writes what {@linkcode colourFromHex} reads. */
export function colourToHex({ h, s, v }: Hsv, digits: HexDigits): string {
  if (digits === 12) return hex(h, 4) + hex(s, 4) + hex(v, 4);
  const [red, green, blue] = [0, 120, 240].map((primary) => strengthOf(primary, { h, s, v }));
  return hex(red, 2) + hex(green, 2) + hex(blue, 2) + hex(h, 4) + hex(s, 2) + hex(v, 2);
}

/** A point's rule, with a colour in the form that this one device reports it in. */
export function inReportedForm(code: string, rule: Rule, device: OwnDevice): Rule {
  if (!COLOUR_CODES.includes(code)) return rule;
  const reported = String(wireValue(device, code));
  if (!colourFromHex(reported)) return rule;
  const digits = reported.length as HexDigits;
  const isOtherForm = rule.type === "json" && rule.hexDigits && rule.hexDigits !== digits;
  return rule.type === "string" || isOtherForm ? hexColourRule(digits) : rule;
}

/** A primary is at full strength within 60° of its own hue, and fades over the next 60°. */
function strengthOf(primaryHue: number, { h, s, v }: Hsv): number {
  const apart = Math.abs(h - primaryHue);
  const degrees = Math.min(apart, 360 - apart);
  const fading = Math.min(1, Math.max(0, degrees / 60 - 1));
  return Math.round(v * (1 - fading * s / 255));
}

function hex(value: number, digits: number): string {
  return value.toString(16).padStart(digits, "0");
}
