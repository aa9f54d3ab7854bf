/** What Tuya's standard says of a point whose own specification leaves it out. */
import type { ProductCorrections } from "./corrections.ts";
import type { HexDigits } from "./hex_colours.ts";
import type { NumberRule, Rule } from "./specification.ts";

/** A light's colour, as hue, saturation and value. */
export const COLOUR_CODES: readonly string[] = ["colour_data_v2", "colour_data", "colour_data_hsv"];
/** A curtain's position: the one aimed for, or the one reached. */
export const POSITION_CODE = /^(?:percent_(?:control|state)(?:_\d)?|position)$/;

interface Product {
  category: string;
  isThingModel: boolean;
  rules: Map<string, Rule>;
  corrections: ProductCorrections;
}

/** `rule`, completed from the standard for `code`. */
export function standardRule(code: string, rule: Rule, product: Product): Rule {
  if (/^phase_[abc]$/.test(code)) return { type: "phase" };
  if (POSITION_CODE.test(code) && rule.type === "number") return { ...rule, isPosition: true };
  if (code === "T" && product.category === "infrared_ac" && rule.type === "number") {
    return { ...rule, unit: rule.unit ?? "°C" };
  }
  return COLOUR_CODES.includes(code) ? colourRule(code, rule, product) : rule;
}

/** The rule of a colour that is written as hex digits. The older form has room only for 255. */
export function hexColourRule(hexDigits: HexDigits, max = 1000): Rule {
  return { type: "json", fields: hsvFields(hexDigits === 14 ? 255 : max), hexDigits };
}

function colourRule(code: string, given: Rule, product: Product): Rule {
  // A colour that is written as Json can be listed as text where it is reported.
  const rule = given.type === "string" ? product.rules.get(code) ?? given : given;
  const correctedMax = product.corrections[code]?.max;
  if (rule.type === "string" && product.isThingModel) {
    const isOlder = rule.maxlen === 14 || brightest(product) === 255;
    return hexColourRule(isOlder ? 14 : 12, correctedMax);
  }
  if (rule.type !== "vague") return rule;
  const usualMax = countsToThousand(code, product) ? 1000 : 255;
  return { type: "json", fields: hsvFields(correctedMax ?? usualMax) };
}

/** Older lights count to 255. The newer ones, and all light strips, count to 1000. */
function countsToThousand(code: string, product: Product): boolean {
  return code.endsWith("_v2") || product.category === "dd" || brightest(product) > 255;
}

/** The greatest brightness in white, or 0 for a light that has none. */
function brightest({ rules }: Product): number {
  const brightness = rules.get("bright_value_v2") ?? rules.get("bright_value");
  return brightness?.type === "number" ? brightness.max : 0;
}

function hsvFields(max: number): Map<string, NumberRule> {
  return new Map([["h", upTo(360)], ["s", upTo(max)], ["v", upTo(max)]]);
}

function upTo(max: number): NumberRule {
  return { type: "number", min: 0, max, step: 1, divisor: 1 };
}
