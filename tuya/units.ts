/** One spelling for each unit. */

/** The unit of a temperature that follows the device's own setting. */
export const EITHER_SCALE = "°C °F";

/** Both scales, in either order. A bare "CF" is a water tester's conductivity factor. */
const BOTH_SCALES = /^(?:°?c[°/]+f|°?f[°/]+c|摄氏度或华氏度)$/;

const UNITS: Record<string, string[]> = {
  "°C": ["°c", "c", "celsius", "摄氏度"],
  "°F": ["°f", "f", "fahrenheit", "华氏度"],
  "%": ["percent", "pct", "百分比"],
  "s": ["s", "sec", "second", "seconds", "秒"],
  "min": ["min", "mins", "minute", "minutes", "分钟"],
  "h": ["h", "hour", "hours", "小时"],
};

/** One spelling for a unit, however a maker or a model wrote it. */
export function unitOf(written: string): string {
  const unit = written.replace(/[º˚]/g, "°").normalize("NFKC").trim();
  const word = unit.toLowerCase().replace(/\s|^deg(?:rees?)?\s(?=[cf])/g, "");
  if (BOTH_SCALES.test(word)) return EITHER_SCALE;
  return Object.keys(UNITS).find((name) => UNITS[name].includes(word)) ?? unit;
}
