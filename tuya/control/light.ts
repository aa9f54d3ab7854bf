/** Brightness, colour and warmth. */
import { isRecord } from "@agentkit/core/internal";
import { type Colour, type Hsv, parseColour } from "../colours.ts";
import { jsonText } from "../commands.ts";
import type { KnownDevice } from "../own_devices.ts";
import {
  BRIGHTNESS_CODE,
  brightnessScale,
  toPercent,
  toWire,
  warmthScale,
} from "../percentages.ts";
import { readPoint } from "../points.ts";
import { numberOf, type NumberRule } from "../specification.ts";
import { COLOUR_CODES } from "../standard_points.ts";
import type { TuyaChange, TuyaCommand } from "../types.ts";
import { Draft, lacks, type Point } from "./draft.ts";
import { powerPoint, setPower } from "./power.ts";

/** A light's colour point, with the range of each part and the colour that it holds. */
interface Palette {
  point: Point<"json">;
  ranges: Record<keyof Hsv, NumberRule>;
  current?: Hsv;
}

/** Sets whichever of brightness, colour and warmth `change` has, and turns the light on. */
export function setLight(draft: Draft, change: TuyaChange): void {
  const brightness = wantedBrightness(draft, change);
  if (brightness === 0) return setPower(draft, false, "light");
  const isDimmedWhileOff = (change.brightnessChange ?? 0) < 0 && isOff(draft) && !change.power;
  if (isDimmedWhileOff) {
    draft.notes.push("It is off, so it was not dimmed");
    return setPower(draft, false, "light");
  }

  if (powerPoint(draft, "light")) setPower(draft, true, "light");
  const colour: Colour | undefined = change.colour ? parseColour(change.colour) : undefined;
  if (colour && "hue" in colour) {
    setHue(draft, colour, brightness ?? shownBrightness(draft) ?? 100);
  } else if (colour || change.warmth !== undefined) {
    setWhite(draft, change.warmth ?? colour?.warmth, brightness);
  } else if (brightness !== undefined) {
    dim(draft, brightness);
  }
  if (change.colour) draft.state.colour = change.colour.trim().toLowerCase();
}

/**
 * `commands`, with a brightness moved into the colour if the bulb is showing one. Sent as it is, it
 * would turn the bulb white.
 */
export function keepingColour(device: KnownDevice, commands: TuyaCommand[]): TuyaCommand[] {
  const draft = new Draft({ device, name: device.name, role: device.kind });
  const palette = showingPalette(draft);
  const white = brightnessPoint(draft);
  const choosesMode = commands.some(({ code }) =>
    /^(?:work_mode|colour_data|temp_value)/.test(code)
  );
  if (!palette?.current || !white || choosesMode) return commands;
  const { current, ranges } = palette;
  return commands.map((command) => {
    if (!BRIGHTNESS_CODE.test(command.code)) return command;
    const v = Math.round(Number(command.value) * ranges.v.max / white.max);
    return { code: palette.point.code, value: jsonText({ ...current, v }, palette.point) };
  });
}

function wantedBrightness(draft: Draft, change: TuyaChange): number | undefined {
  const { brightness, brightnessChange } = change;
  if (brightnessChange === undefined) return brightness;
  const shown = shownBrightness(draft);
  if (shown === undefined) throw lacks("brightness");
  const wanted = shown + brightnessChange;
  const reachable = Math.min(100, Math.max(1, wanted));
  if (reachable !== wanted) draft.notes.push(`Its brightness stops at ${reachable}%`);
  return reachable;
}

function dim(draft: Draft, brightness: number): void {
  const palette = showingPalette(draft);
  if (!palette?.current) {
    const mode = draft.current({ code: "work_mode" });
    if (mode === "scene" || mode === "music") draft.notes.push(`Dimming ends its ${mode} mode`);
    return setWhiteBrightness(draft, brightness);
  }
  const v = toWire(brightness, brightnessScale(palette.ranges.v));
  draft.set(palette.point, jsonText({ ...palette.current, v }, palette.point));
  draft.state.brightness = brightness;
}

function setHue(
  draft: Draft,
  colour: { hue: number; saturation: number },
  brightness: number,
): void {
  const palette = paletteOf(draft);
  if (!palette) throw lacks("colour");
  const { h, s, v } = palette.ranges;
  setWorkMode(draft, "colour");
  const hsv = {
    h: Math.max(h.min, Math.round(colour.hue / 360 * h.max)),
    s: Math.max(s.min, Math.round(colour.saturation * s.max)),
    v: toWire(brightness, brightnessScale(v)),
  };
  draft.set(palette.point, jsonText(hsv, palette.point));
  draft.state.brightness = brightness;
}

function setWhite(draft: Draft, warmth: number | undefined, brightness: number | undefined): void {
  const point = draft.find("number", ["temp_value_v2", `temp_value${draft.gangSuffix}`]);
  if (warmth !== undefined && !point) throw lacks("warmth");
  // White mode has a brightness of its own, and the room should not change brightness unasked.
  const kept = showingPalette(draft) ? shownBrightness(draft) : undefined;
  const level = brightness ?? kept;
  if (paletteOf(draft) && !brightnessPoint(draft)) {
    return setHue(draft, { hue: 0, saturation: 0 }, level ?? 100);
  }
  setWorkMode(draft, "white");
  if (point && warmth !== undefined) {
    draft.set(point, toWire(warmth, warmthScale(point)));
    draft.state.warmth = warmth;
  }
  if (level !== undefined) setWhiteBrightness(draft, level);
}

function setWhiteBrightness(draft: Draft, brightness: number): void {
  const point = brightnessPoint(draft);
  if (!point) throw lacks("brightness");
  draft.set(point, toWire(brightness, brightnessScale(point)));
  draft.state.brightness = brightness;
}

function setWorkMode(draft: Draft, mode: string): void {
  const point = draft.find("enum", ["work_mode"]);
  if (point?.choices.includes(mode)) draft.set(point, mode);
}

function isOff(draft: Draft): boolean {
  const point = powerPoint(draft, "light");
  return point !== undefined && draft.current(point) === false;
}

function shownBrightness(draft: Draft): number | undefined {
  const palette = showingPalette(draft);
  if (palette?.current) return toPercent(palette.current.v, brightnessScale(palette.ranges.v));
  const point = brightnessPoint(draft);
  const wire = point ? numberOf(draft.current(point)) : NaN;
  return point && Number.isFinite(wire) ? toPercent(wire, brightnessScale(point)) : undefined;
}

function brightnessPoint(draft: Draft): Point<"number"> | undefined {
  if (draft.gangSuffix) return draft.find("number", [`bright_value${draft.gangSuffix}`]);
  return draft.find("number", ["bright_value_v2", "bright_value", "bright_value_1"]);
}

/** The palette, if the light is showing a colour or can show nothing else. */
function showingPalette(draft: Draft): Palette | undefined {
  const isColoured = draft.current({ code: "work_mode" }) === "colour" || !brightnessPoint(draft);
  return isColoured ? paletteOf(draft) : undefined;
}

function paletteOf(draft: Draft): Palette | undefined {
  const point = draft.find("json", COLOUR_CODES);
  const [h, s, v] = ["h", "s", "v"].map((part) => point?.fields.get(part));
  if (!point || h?.type !== "number" || s?.type !== "number" || v?.type !== "number") {
    return undefined;
  }
  const [reading] = readPoint(draft.device, { code: point.code, value: draft.current(point) });
  const held = isRecord(reading?.value) ? reading.value : {};
  const current = { h: numberOf(held.h), s: numberOf(held.s), v: numberOf(held.v) };
  const isWhole = Object.values(current).every(Number.isFinite);
  return { point, ranges: { h, s, v }, current: isWhole ? current : undefined };
}
