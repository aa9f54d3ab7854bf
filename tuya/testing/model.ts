/** One entry of a simulated specification. */
export interface SimulatedPoint {
  /** `Boolean`, `Integer`, `Enum`, `String`, `Json`, `Bitmap` or `Raw`. */
  type: string;
  /** Its limits in wire units, such as `{ min, max, scale, step, unit }` or `{ range }`. */
  values?: Record<string, unknown> | null;
  /** What its maker calls it. */
  name?: string;
}

/** A kind of device. */
export interface SimulatedProduct {
  /** The product id. */
  id: string;
  /** Tuya's category code. */
  category: string;
  /** The points that can be written, by code. */
  functions: Record<string, SimulatedPoint>;
  /** The points that are reported, by code. Defaults to `functions`. */
  reports?: Record<string, SimulatedPoint>;
  /** Whether it has no standard points, so that only the thing-model endpoints know these. */
  isThingModel?: boolean;
  /** Points, or fuller lists of choices, that only the thing-model endpoints know. */
  makerPoints?: {
    functions?: Record<string, SimulatedPoint>;
    reports?: Record<string, SimulatedPoint>;
  };
  /** The maker's name for it. */
  name?: string;
  /** The wire values that a new device has. */
  status: Record<string, unknown>;
}

/** A built-in product. `switch` has three gangs. */
export type SampleProduct =
  | "light"
  | "plug"
  | "switch"
  | "thermostat"
  | "curtain"
  | "sensor"
  | "lock";

/** A device to add. */
export interface DeviceSeed {
  /** What it is. */
  product: SampleProduct | SimulatedProduct;
  /** Defaults to a new id. */
  id?: string;
  /** Defaults to the id. */
  name?: string;
  /** Its room, which is made if need be. */
  room?: string;
  /** Its home, which is made if need be. Defaults to `"Home"`. */
  home?: string;
  /** Defaults to true. */
  online?: boolean;
  /** Wire values that differ from the product's. */
  status?: Record<string, unknown>;
  /** Gang names by code. */
  channels?: Record<string, string>;
}

/** A device in the simulator. Changing a field changes what the service reports. */
export interface SimulatedDevice {
  /** Its id. */
  readonly id: string;
  /** The account that owns it. */
  uid: string;
  /** Other accounts that list it under `from=sharing`. */
  sharedWith: string[];
  /** What it is. */
  product: SimulatedProduct;
  /** Its name. */
  name: string;
  /** The name of its home. */
  home: string;
  /** The name of its room. */
  room?: string;
  /** Whether it takes commands. */
  online: boolean;
  /** Wire values by code. Each one that is assigned goes into the device's log. */
  status: Record<string, unknown>;
  /** Gang names by code. */
  channels: Record<string, string>;
}

/** A scene to add. */
export interface SceneSeed {
  /** Its name. */
  name: string;
  /** Defaults to a new id. */
  id?: string;
  /** Its home, which is made if need be. Defaults to `"Home"`. */
  home?: string;
  /** Defaults to true. */
  enabled?: boolean;
  /** The wire values that it sets, by device id and then by code. */
  actions?: Record<string, Record<string, unknown>>;
}

/** A scene in the simulator. Changing a field changes what the service reports. */
export interface SimulatedScene extends Required<SceneSeed> {
  /** The account that owns it. */
  uid: string;
  /** How often it has run. */
  runs: number;
}
