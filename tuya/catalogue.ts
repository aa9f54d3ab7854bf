import { isAgentKitError, pathSegment, Records, type Store } from "@agentkit/core";
import { Cache, SingleFlight } from "@agentkit/core/internal";
import type { Api } from "./api.ts";
import type { TuyaCorrections } from "./corrections.ts";
import { entriesOf, type PointLists } from "./entries.ts";
import { isLasting } from "./errors.ts";
import { kindOf } from "./kinds.ts";
import { ignoredCodes, isKnownIncomplete } from "./known_faults.ts";
import type { LookupQueue } from "./lookup.ts";
import type { OwnDevice } from "./own_devices.ts";
import { type Description, parseSpecification, type Specification } from "./specification.ts";
import { readThingModel } from "./thing_model.ts";

const SPECIFICATION_TTL_MS = 24 * 60 * 60_000;
/** How long a specification is kept when its thing model could not be read. */
const INCOMPLETE_TTL_MS = 5 * 60_000;
/** The kinds whose modes and readings Tuya's standard often leaves out. */
const OFTEN_INCOMPLETE = [
  "thermostat",
  "heater",
  "air_conditioner",
  "fan",
  "purifier",
  "humidifier",
  "dehumidifier",
  "appliance",
];

interface CatalogueOptions {
  store: Store;
  accessId: string;
  corrections: TuyaCorrections;
  now: () => number;
}

interface StoredDescription {
  description: Description;
  expiresAt: number;
}

/** Specifications. Each describes a product and is nobody's, so every owner shares it. */
export class Catalogue {
  readonly #api: Api;
  readonly #options: CatalogueOptions;
  /** As Tuya gives them, so that each instance applies its own corrections. */
  readonly #stored: Records<StoredDescription>;
  readonly #parsed: Cache<Specification>;
  readonly #flights = new SingleFlight<Specification>();

  constructor(api: Api, options: CatalogueOptions) {
    this.#api = api;
    this.#options = options;
    this.#stored = new Records(options.store, "tuya.specification");
    this.#parsed = new Cache({ maxEntries: 2000, now: options.now });
  }

  /** The device's specification, from the process, the store or Tuya. It may name no point. */
  async load(device: OwnDevice, queue: LookupQueue): Promise<Specification> {
    const { corrections, now } = this.#options;
    const { productId } = device;
    if (!productId) {
      // With no product id there is only the device's own, which is personal and so is not kept.
      const { description } = await this.#read(device, queue);
      return parseSpecification(description, device, corrections);
    }
    return this.#parsed.get(productId) ?? await this.#flights.run(productId, async () => {
      const { description, expiresAt } = await this.#describe(device, queue);
      const spec = parseSpecification(description, device, corrections);
      return this.#parsed.set(productId, spec, expiresAt - now());
    });
  }

  /** The codes that a correction leaves out, which holds with or without a specification. */
  ignoredCodes({ productId }: OwnDevice): string[] {
    return ignoredCodes(productId, this.#options.corrections[productId]);
  }

  // Tuya can tell it again, so a failing store costs only a request.
  async #describe(device: OwnDevice, queue: LookupQueue): Promise<StoredDescription> {
    const { accessId, now } = this.#options;
    const id = [accessId, device.productId];
    const stored = await this.#stored.get(id).catch(() => undefined);
    if (stored && stored.expiresAt > now()) return stored;
    const fresh = await this.#read(device, queue);
    await this.#stored.set(id, fresh, { ttlMs: fresh.expiresAt - now() }).catch(() => {});
    return fresh;
  }

  async #read(device: OwnDevice, queue: LookupQueue): Promise<StoredDescription> {
    const { now } = this.#options;
    const readModel = () => queue.run(() => this.#readModel(device));
    const [standard, thingModel] = await Promise.allSettled([
      queue.run(() => this.#readStandard(device)),
      mayNeedThingModel(device) ? readModel() : undefined,
    ]);
    if (standard.status === "rejected") throw standard.reason;
    const description: Description = { standard: standard.value };
    const { written, reported } = entriesOf(standard.value);
    const hasPoints = written.size + reported.size > 0;

    if (thingModel.status === "rejected") {
      if (!hasPoints) throw thingModel.reason;
      return { description, expiresAt: now() + INCOMPLETE_TTL_MS };
    }
    description.thingModel = thingModel.value;
    if (!hasPoints) description.thingModel ??= await readModel();
    return { description, expiresAt: now() + SPECIFICATION_TTL_MS };
  }

  async #readStandard({ id }: OwnDevice): Promise<PointLists> {
    const path = `/v1.0/iot-03/devices/${pathSegment(id)}/specification`;
    try {
      const { functions, status } = await this.#api.record({ path });
      return { functions, status };
    } catch (error) {
      // "Not supported" here means that the product has no standard points.
      if (isAgentKitError(error, "unsupported_command")) return {};
      throw error;
    }
  }

  async #readModel({ id }: OwnDevice): Promise<PointLists> {
    try {
      return await readThingModel(this.#api, id);
    } catch (error) {
      if (isLasting(error)) return {};
      throw error;
    }
  }
}

/** Each thing model is one more request of the month's quota, so lights and plugs go without. */
function mayNeedThingModel(device: OwnDevice): boolean {
  if (isKnownIncomplete(device.productId)) return true;
  // Makers file products of every sort as breakers (tdq), with a breaker's standard points.
  if (device.status.length === 0 || device.category === "tdq") return true;
  return OFTEN_INCOMPLETE.includes(kindOf(device));
}
