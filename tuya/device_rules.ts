import { inReportedForm } from "./hex_colours.ts";
import type { OwnDevice } from "./own_devices.ts";
import type { Rule, Specification } from "./specification.ts";
import { inDeviceScale } from "./temperature_units.ts";

/** A product's specification, with what only one device's status can settle. */
export function forDevice(spec: Specification, device: OwnDevice): Specification {
  const settle = (rules: Map<string, Rule>) => {
    const settled = new Map<string, Rule>();
    for (const [code, rule] of rules) {
      const scaled = inDeviceScale(code, rule, spec, device);
      settled.set(code, inReportedForm(code, scaled, device));
    }
    return settled;
  };
  return { ...spec, readable: settle(spec.readable), writable: settle(spec.writable) };
}
