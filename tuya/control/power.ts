import { type Draft, lacks, type Point } from "./draft.ts";

/** The codes that a kind of device is switched by, where they come before the common ones. */
const OWN_CODES: Record<string, string[]> = {
  light: ["switch_led", "switch_led_1", "light"],
  fan: ["fan_switch", "switch_fan"],
  humidifier: ["switch", "switch_spray"],
  vacuum: ["power_go"],
  alarm: ["alarm_switch"],
};
const COMMON_CODES = ["switch", "switch_1", "power_switch", "power", "Power", "start"];

/** The point that switches the device or gang, taken as a `role`. */
export function powerPoint(draft: Draft, role = draft.target.role): Point<"boolean"> | undefined {
  const { code } = draft.target;
  if (code) return draft.find("boolean", [code]);
  // "On" could mean locked or unlocked.
  if (role === "lock") return undefined;
  return draft.find("boolean", [...OWN_CODES[role] ?? [], ...COMMON_CODES]) ?? namedSwitch(draft);
}

/** A main switch under a code of its maker's own. Of two with that name, either could be meant. */
function namedSwitch(draft: Draft): Point<"boolean"> | undefined {
  const codes = draft.device.spec?.mainSwitches ?? [];
  // A fan's light is named a switch too, and its standard code says whose it is.
  const isAnothers = Object.values(OWN_CODES).flat().includes(codes[0]);
  return codes.length === 1 && !isAnothers ? draft.find("boolean", codes) : undefined;
}

/** Switches the device or gang on or off. */
export function setPower(draft: Draft, power: boolean, role?: string): void {
  const point = powerPoint(draft, role);
  // An infrared remote has a key for each, which is pressed by sending its own name.
  const key = draft.find("string", [power ? "PowerOn" : "PowerOff"]);
  if (point) draft.set(point, power);
  else if (key) draft.set(key, key.code);
  else throw lacks("power");
  draft.state.power = power;
}
