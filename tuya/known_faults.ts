/**
 * Corrections for what specifications are known to get wrong. Most faults were reported by the
 * products' owners to Home Assistant's tuya-device-handlers project.
 */
import type { ProductCorrections, TuyaCorrections } from "./corrections.ts";
import { choicesOf, type Entries } from "./entries.ts";

const SOCKET_CATEGORIES = ["cz", "pc", "kg"];
/** No socket is made for this many volts. */
const IMPOSSIBLE_VOLTS = 2500;

const ZERO_IS_CLOSED = {
  percent_control: { zeroIsClosed: true },
  percent_state: { zeroIsClosed: true },
};
const IGNORED = { ignore: true };

/** Faults that nothing in a specification gives away, by product id. */
const BY_PRODUCT: TuyaCorrections = {
  // Curtain motors and wall switches that count the other way.
  "68nvbio9": ZERO_IS_CLOSED,
  "cf1sl3tj": ZERO_IS_CLOSED,
  "crfwyri5jzt5cxec": ZERO_IS_CLOSED,
  "csgb8eqhczvjaetl": ZERO_IS_CLOSED,
  "ethhg596wzx6nex2": ZERO_IS_CLOSED,
  "nfq1essvr99qsvvd": ZERO_IS_CLOSED,
  "ol1uhvza": ZERO_IS_CLOSED,
  "vexa5o82": ZERO_IS_CLOSED,
  // Points that never change or do nothing: on two curtain motors, a pool heater, a dehumidifier
  // and a car charger.
  "b9oa3zocv4qq47iy": { percent_state: IGNORED },
  "xyakonle1azq2xgn": { percent_state: IGNORED, percent_control: IGNORED },
  "CGJ08iaKlWqKmVuX": { temp_current: IGNORED },
  "ipmyy4nigpqcnd8q": { anion: IGNORED },
  "tj9l3ghsjnbdjom6": {
    switch: IGNORED,
    work_mode: IGNORED,
    work_state: IGNORED,
    balance_energy: IGNORED,
    clear_energy: IGNORED,
    charge_energy_once: IGNORED,
  },
  // A heat pump whose `temp_set` is its factory password, by its thing model in ioBroker.tuya.
  "5oc9wmac3bbidekc": { temp_set: IGNORED },
  // Thermostats that count in half degrees, in tenths, and in fifths of a battery.
  "IAYz2WK1th0cMLmL": { temp_set: { divisor: 2, step: 1 }, upper_temp: { divisor: 2, step: 1 } },
  "r2ilemqbtocmulgb": { temp_current: { scale: 1, max: 500 } },
  "sazyjrekgpn4cuvy": { battery_percentage: { divisor: 0.05 } },
  // An inverter and a socket that would read a thousand times too high.
  "7bqwya0ydtz4q3ss": { power_total: { unit: "W" } },
  "wifvoilfrqeo6hvu": { add_ele: { scale: 3, unit: "kWh" } },
  // A water tester that gives dissolved solids the unit of conductivity.
  "layxxij0sdbrfmrf": { tds_current: { unit: "ppm" } },
  // A night light whose colour runs to 1000.
  "45idzfufidgee7ir": { colour_data: { max: 1000 } },
  // A dehumidifier that has no name for its full tank.
  "ma3oq4onxxwg91ky": { fault: { label: ["E1", "E2", "tankfull"] } },
  // Air conditioners: one cannot heat, and one is for °C alone.
  "KkdQFqwukvqeoKMa": { mode: { range: ["auto", "cold", "wet", "wind"] } },
  "crh9iaqFowdJX5UY": {
    temp_set: { min: 16, max: 30, scale: 0, step: 1, unit: "°C" },
    temp_current: { scale: 0, unit: "°C" },
  },
};

/** The choices that a product is known to take, where it lists fewer. By product id, then code. */
const KNOWN_CHOICES: Record<string, Record<string, string>> = {
  "22m2ytawuenfen5b": { mode: "home auto temporary" },
  "28ts8zanupz0yytl": { fan_speed_enum: "low med high" },
  "8axigg3icem6telp": { mode: "smart auto off" },
  "apnfmkj7hm0e3hfo": { mode: "comfor eco" },
  "avriaapskyik4eaa": { light_mode: "relay pos none on" },
  "cpmgn2cf": { mode: "holiday auto manual comfort eco BOOST temp_auto" },
  "crh9iaqFowdJX5UY": { mode: "cold hot wet wind" },
  "dft4ebatvon3ha5s": { temp_setting_quick_c: "80 85 90 95 100" },
  "f3goccgfj6qino4c": {
    mode: "auto cold wet heat fan wind",
    fan_speed_enum: "auto low low_mid mid mid_high high mute turbo strong",
  },
  "icihqzrdrvywnryy": { mode: "sleep nature temprature" },
  "if6pqia2gbtvqa6l": { mode: "auto home" },
  "jaw7hqx0ulo3bkbi": { fan_mode: "fresh nature", fan_direction: "forward reverse" },
  "ndvina39gbq8x0jk": { light_mode: "relay pos none on" },
  "oaelsi57ejdiavfh": { cistern: "closed low middle high" },
  "qn4upx5kzja3rg1l": { mode: "auto heat" },
  "tjvnxyobs3upidjo": { mode: "eco off" },
  "ucf09xuve67adcp4": { mode: "auto comfort eco holiday" },
  "xwv3jifdbhbolgh3": {
    mode: "normal nature sleep",
    countdown_set: "cancel 1h 2h 3h 4h 5h 6h 7h 8h 9h 10h 11h 12h",
  },
  "zqrzsid4zllmowtt": { mode: "auto make_hot" },
  "zwvjsylg": { mode: "eco comfort off" },
};

/** Products whose standard specification lacks a main control or measurement. */
const INCOMPLETE_PRODUCTS = [
  "16qjjjnzx7hyveiq", // A soil sensor's moisture.
  "75u7fsnynxuixf0j", // A smoke alarm's temperature and humidity.
  "8zrzjldq07tlxnlv", // The feeder of a pet camera.
  "CGJ08iaKlWqKmVuX", // A pool heater's water temperature.
  "KkdQFqwukvqeoKMa", // An air conditioner's eco and sleep modes.
  "ipmyy4nigpqcnd8q", // All of a dehumidifier's controls.
  "ircs2n82vgrozoew", // All of a pool pump's.
  "lmtejj3f4kafi2k1", // A thermostat's room temperature.
  "m1ggi8iay3aa8g9u", // A motion sensor's humidity and light level.
  "m7kacaxrxbxeegfs", // A thermometer's probe.
  "p40iaaytjduh0wzw", // A meter's second channel.
  "qajfz5x1lqej5xxw", // A water tester's pH.
  "tj9l3ghsjnbdjom6", // A car charger's state and power.
  "vfwxetkavqrvg02u", // A meter's two clamps.
];

/** Whether a product is of little use without its maker's own points. */
export function isKnownIncomplete(productId: string): boolean {
  return INCOMPLETE_PRODUCTS.includes(productId);
}

/** The corrections that a product needs, by point code. */
export function knownCorrections(
  { productId, category }: { productId: string; category: string },
  entries: Entries,
): ProductCorrections {
  const isSocket = SOCKET_CATEGORIES.includes(category);
  return {
    ...(isSocket ? meterCorrections(entries) : {}),
    ...choiceCorrections(productId, entries),
    ...BY_PRODUCT[productId],
  };
}

/** The codes that a product leaves out, once the app's corrections have replaced the built-in ones. */
export function ignoredCodes(productId: string, appCorrections?: ProductCorrections): string[] {
  const corrections = { ...BY_PRODUCT[productId], ...appCorrections };
  return Object.keys(corrections).filter((code) => corrections[code].ignore);
}

/** An owner reports only the choices that they met, so those that Tuya lists are kept too. */
function choiceCorrections(productId: string, { written }: Entries): ProductCorrections {
  const corrections: ProductCorrections = {};
  for (const [code, known] of Object.entries(KNOWN_CHOICES[productId] ?? {})) {
    const choices = new Set([...known.split(" "), ...choicesOf(written.get(code))]);
    corrections[code] = { range: [...choices] };
  }
  return corrections;
}

/** Older sockets count volts and watts in tenths, and say that they count whole ones. */
function meterCorrections({ reported }: Entries): ProductCorrections {
  const isUnscaled = (code: string) => Number(reported.get(code)?.values.scale) === 0;
  const mostVolts = Number(reported.get("cur_voltage")?.values.max);
  if (!isUnscaled("cur_voltage") || !(mostVolts >= IMPOSSIBLE_VOLTS)) return {};
  const codes = ["cur_voltage", "cur_power"].filter(isUnscaled);
  return Object.fromEntries(codes.map((code) => [code, { scale: 1 }]));
}
