/** Colours as people name them. */
import { AgentKitError } from "@agentkit/core";
import { ellipsize } from "@agentkit/core/internal";
import { fold } from "./words.ts";

/** Hue in degrees, with saturation and value in the device's own range. */
export interface Hsv {
  h: number;
  s: number;
  v: number;
}

/** A hue in degrees with a saturation from 0 to 1, or white with a warmth in percent. */
export type Colour = { hue: number; saturation: number } | { isWhite: true; warmth?: number };

// deno-fmt-ignore
const HUES: Record<string, [hue: number, saturation: number]> = {
  red: [0, 1], coral: [16, 0.7], salmon: [10, 0.5], peach: [25, 0.45], orange: [30, 1],
  amber: [42, 1], gold: [50, 1], yellow: [60, 1], lime: [90, 1], green: [120, 1], mint: [150, 0.5],
  turquoise: [170, 0.75], teal: [175, 1], cyan: [180, 1], aqua: [180, 1], skyblue: [200, 0.55],
  blue: [240, 1], navy: [240, 1], indigo: [260, 1], lavender: [265, 0.4], violet: [272, 1],
  purple: [280, 1], lilac: [285, 0.4], magenta: [300, 1], fuchsia: [300, 1], pink: [330, 0.55],
  hotpink: [330, 0.85], rose: [340, 0.7], crimson: [348, 0.9],
};
const WHITES: Record<string, number> = { warm: 100, soft: 85, neutral: 50, cool: 0, cold: 0 };

/** Reads a colour's name or `#rrggbb`. Throws `unsupported_value` for anything else. */
export function parseColour(typed: string): Colour {
  const name = fold(typed);
  if (name === "white") return { isWhite: true };
  if (name === "daylight") return { isWhite: true, warmth: 0 };
  const white = name.replace(/white$/, "");
  if (Object.hasOwn(WHITES, white)) return { isWhite: true, warmth: WHITES[white] };
  if (/^[\da-f]{6}$/.test(name) && name !== "000000") return fromRgb(name);

  const [, pale, base] = /^(?:(light|pale|pastel|soft)|deep|bright)?(.*)$/.exec(name) ?? [];
  if (Object.hasOwn(HUES, base)) {
    const [hue, saturation] = HUES[base];
    return { hue, saturation: pale ? saturation / 2 : saturation };
  }
  const message = `${JSON.stringify(ellipsize(typed, 40))} is not a known colour; give #rrggbb`;
  throw new AgentKitError("unsupported_value", message);
}

function fromRgb(hex: string): Colour {
  const [red, green, blue] = [0, 2, 4].map((at) => parseInt(hex.slice(at, at + 2), 16));
  const highest = Math.max(red, green, blue);
  const spread = highest - Math.min(red, green, blue);
  if (spread === 0) return { isWhite: true };
  let sixths = 4 + (red - green) / spread;
  if (highest === red) sixths = (green - blue) / spread;
  else if (highest === green) sixths = 2 + (blue - red) / spread;
  return { hue: (sixths * 60 + 360) % 360, saturation: spread / highest };
}
