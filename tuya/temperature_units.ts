/** Settles the unit of a temperature whose specification gives none, both, or one that cannot be right. */
import { kindOf } from "./kinds.ts";
import { type OwnDevice, wireValue } from "./own_devices.ts";
import {
  numberOf,
  type NumberRule,
  type Rule,
  type Specification,
  toHuman,
} from "./specification.ts";
import { EITHER_SCALE } from "./units.ts";

const TEMPERATURE_CODE = /^(?:temp_(?:set|current|indoor)|va_temperature)(?:_f)?$/;
/** No room is kept above this in °C, or below it in °F. */
const ROOM_SCALE_BOUNDARY = 40;
const FREEZING_F = 32;

/** The size of a Celsius degree in Fahrenheit ones. */
export const F_PER_C = 1.8;

export function toFahrenheit(celsius: number): number {
  return celsius * F_PER_C + FREEZING_F;
}

export function toCelsius(fahrenheit: number): number {
  return (fahrenheit - FREEZING_F) / F_PER_C;
}

/** The scale that the device is set to show, if it has such a setting. */
export function shownScale(device: OwnDevice): "°C" | "°F" | undefined {
  const setting = wireValue(device, "temp_unit_convert") ?? wireValue(device, "c_f");
  if (typeof setting !== "string") return undefined;
  return /^°?f/i.test(setting.normalize("NFKC")) ? "°F" : "°C";
}

/** A point's rule, with a temperature in the scale that this one device counts in. */
export function inDeviceScale(
  code: string,
  rule: Rule,
  spec: Specification,
  device: OwnDevice,
): Rule {
  // An air conditioner that counts in °F after all never updates its second target.
  if (code === "temp_set_f" && isMislabelled(spec, device)) return { type: "raw" };
  if (rule.type !== "number") return rule;
  const inUnit = { ...rule, unit: unitFor(code, rule, spec, device) };
  const isCoolingTarget = code === "temp_set" && kindOf(device) === "air_conditioner";
  return isCoolingTarget ? withFahrenheitFloor(inUnit) : inUnit;
}

/** Whether the device's target is specified in °C and counts in °F. */
function isMislabelled(spec: Specification, device: OwnDevice): boolean {
  const target = spec.readable.get("temp_set");
  return target?.type === "number" && target.unit === "°C" &&
    unitFor("temp_set", target, spec, device) === "°F";
}

/** Whether a range, such as from 16 to 86, has the bounds of a room in both scales. */
export function spansBothScales(rule: NumberRule): boolean {
  const [min, max] = [toHuman(rule.min, rule), toHuman(rule.max, rule)];
  return min < ROOM_SCALE_BOUNDARY && max > 2 * ROOM_SCALE_BOUNDARY;
}

/** A range from 16 to 86 starts at 16 °C, which is 61 for a device that counts in °F. */
function withFahrenheitFloor(rule: NumberRule): NumberRule {
  const lowest = toHuman(rule.min, rule);
  if (rule.unit !== "°F" || !spansBothScales(rule) || lowest >= FREEZING_F) return rule;
  return { ...rule, min: Math.round(toFahrenheit(lowest)) * rule.divisor };
}

function unitFor(
  code: string,
  rule: NumberRule,
  spec: Specification,
  device: OwnDevice,
): string | undefined {
  if (rule.unit === EITHER_SCALE) {
    return statedScale(code, spec, device) ?? apparentScale(code, spec, device);
  }
  if (rule.unit === undefined && TEMPERATURE_CODE.test(code)) {
    return statedScale(code, spec, device);
  }
  // Some air conditioners are sold in both scales under one specification that says °C.
  const isCoolingTarget = device.category === "kt" && code === "temp_set" && rule.unit === "°C";
  return isCoolingTarget && spansBothScales(rule) ? apparentScale(code, spec, device) : rule.unit;
}

function statedScale(code: string, spec: Specification, device: OwnDevice): string | undefined {
  if (code.endsWith("_f")) return "°F";
  if (spec.readable.has(`${code}_f`)) return "°C";
  const shown = shownScale(device);
  // Some water heaters count in °C whatever they show, and none aims for water that is near freezing.
  const heatsWater = device.category === "rs" && wireValue(device, "temp_set") !== undefined;
  return shown === "°F" && heatsWater ? apparentScale(code, spec, device) : shown;
}

/** A device that counts in either scale, and does not say which, shows it by its target. */
function apparentScale(code: string, { readable }: Specification, device: OwnDevice): string {
  const telling = readable.has("temp_set") ? "temp_set" : code;
  const rule = readable.get(telling);
  const divisor = rule?.type === "number" ? rule.divisor : 1;
  return numberOf(wireValue(device, telling)) / divisor > ROOM_SCALE_BOUNDARY ? "°F" : "°C";
}
