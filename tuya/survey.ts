import type { Api } from "./api.ts";
import type { Catalogue } from "./catalogue.ts";
import { forDevice } from "./device_rules.ts";
import { canNameGangs, type GangEntry, type GangNames } from "./gangs.ts";
import { kindOf } from "./kinds.ts";
import { listOwn, type Person } from "./links.ts";
import { failureWithin, LookupQueue } from "./lookup.ts";
import {
  type KnownDevice,
  listEntries,
  listShared,
  type OwnDevice,
  ownDevice,
  unknownDevice,
  withId,
} from "./own_devices.ts";
import type { Layout, Places } from "./places.ts";
import type { Specification } from "./specification.ts";
import { readProperties } from "./thing_model.ts";
import type { TuyaCommand } from "./types.ts";

/** Where a survey looks things up. */
export interface Sources {
  api: Api;
  catalogue: Catalogue;
  gangNames: GangNames;
  places: Places;
  lookupTimeoutMs: number;
}

/**
 * What one call learns about one person's devices. The list is always fresh, since a share can be
 * withdrawn at any time. Each `load` method adds what it can in the time allowed, and only an abort
 * makes it throw.
 */
export class Survey {
  readonly person: Person;
  readonly #sources: Sources;
  readonly #signal?: AbortSignal;
  readonly #queue = new LookupQueue();
  /** These four are keyed by device id. */
  readonly #gangs = new Map<string, GangEntry>();
  readonly #specs = new Map<string, Specification>();
  readonly #statuses = new Map<string, TuyaCommand[]>();
  readonly #failures = new Map<string, unknown>();
  readonly #storedGangsRead: Promise<void>;
  #listing?: Promise<OwnDevice[]>;
  #locating?: Promise<void>;
  #layout?: Layout;

  /** Starts on the stored gang names, so that they arrive while Tuya is asked for the list. */
  constructor(sources: Sources, person: Person, signal?: AbortSignal) {
    this.person = person;
    this.#sources = sources;
    this.#signal = signal;
    this.#storedGangsRead = sources.gangNames.stored(person).then((entries) => {
      for (const entry of entries) this.#gangs.set(entry.deviceId, entry);
    });
  }

  /** The homes and rooms, once {@linkcode Survey.loadRooms} has found them. */
  get layout(): Layout | undefined {
    return this.#layout;
  }

  /** The person's own devices, then those shared with them. */
  all(): Promise<OwnDevice[]> {
    this.#listing ??= this.#list();
    return this.#listing;
  }

  /** Like {@linkcode Survey.all}, and starts on the rooms meanwhile. */
  allWithRooms(): Promise<OwnDevice[]> {
    const listing = this.all();
    const { places } = this.#sources;
    this.#locating ??= places.locate(this.person, listing).then((layout) => {
      this.#layout = layout;
    }, () => {
      // Only the listing can fail here, and the caller hears of that.
    });
    return listing;
  }

  /** One device. Throws `unknown_device`. */
  async withId(id: string): Promise<OwnDevice> {
    const [device] = await this.withIds([id]);
    if (!device) throw unknownDevice();
    return device;
  }

  /** Those of these devices that the person has. The shared ones are listed only if need be. */
  async withIds(ids: readonly string[]): Promise<OwnDevice[]> {
    const { api } = this.#sources;
    const options = { signal: this.#signal };
    const own = await listOwn(api, this.person, "devices", options);
    const devices = own.map((entry) => ownDevice(entry, false));
    if (!ids.every((id) => withId(devices, id))) {
      const shared = await listShared(api, this.person, options);
      devices.push(...shared.map((entry) => ownDevice(entry, true)));
    }
    return ids.flatMap((id) => withId(devices, id) ?? []);
  }

  async loadRooms(): Promise<void> {
    await this.allWithRooms();
    await this.#wait(this.#locating!);
  }

  async loadGangNames(devices: readonly OwnDevice[]): Promise<void> {
    const { gangNames } = this.#sources;
    const fill = () => gangNames.fill(this.#gangs, this.person, devices, this.#queue);
    await this.#wait(this.#storedGangsRead.then(fill));
  }

  /** Loads specifications, and whatever a device reports through its thing model alone. */
  async loadPoints(devices: readonly OwnDevice[]): Promise<void> {
    const lacking = devices.filter(({ id }) => !this.#specs.has(id) && !this.#failures.has(id));
    const late = await this.#wait(Promise.all(lacking.map((device) => this.#readPoints(device))));
    for (const { id } of lacking) {
      if (!this.#specs.has(id) && !this.#failures.has(id)) this.#failures.set(id, late);
    }
  }

  /** Why {@linkcode Survey.loadPoints} did not succeed for a device. */
  failureOf({ id }: OwnDevice): unknown {
    return this.#specs.has(id) ? undefined : this.#failures.get(id);
  }

  /** Whether a device's gang names should be known and are not, for a passing reason. */
  lacksGangNames(device: OwnDevice): boolean {
    return canNameGangs(device) && !this.#gangs.has(device.id);
  }

  /** A device with all that has been loaded so far. */
  known(listed: OwnDevice): KnownDevice {
    const { id, homeId } = listed;
    const device = { ...listed, status: this.#statuses.get(id) ?? listed.status };
    const spec = this.#specs.get(id);
    return {
      ...device,
      kind: kindOf(device, spec?.readable.keys()),
      ignored: this.#sources.catalogue.ignoredCodes(device),
      spec: spec?.readable.size ? forDevice(spec, device) : undefined,
      channels: canNameGangs(device) ? this.#gangs.get(id)?.names : [],
      room: this.#layout?.rooms.find(({ deviceIds }) => deviceIds.includes(id))?.name,
      home: this.#layout?.homes.find((home) => home.id === homeId)?.name,
    };
  }

  async #list(): Promise<OwnDevice[]> {
    const options = { signal: this.#signal };
    const { own, shared } = await listEntries(this.#sources.api, this.person, options);
    return [
      ...own.map((entry) => ownDevice(entry, false)),
      ...shared.map((entry) => ownDevice(entry, true)),
    ];
  }

  async #readPoints(device: OwnDevice): Promise<void> {
    try {
      const spec = await this.#sources.catalogue.load(device, this.#queue);
      const needsProperties = spec.isThingModel && spec.readable.size > 0;
      if (needsProperties) this.#statuses.set(device.id, await this.#readProperties(device));
      this.#specs.set(device.id, spec);

      // The device works without its added points, so its specification counts as loaded already.
      const { points } = spec.additions;
      if (points.length === 0) return;
      const properties = await this.#readProperties(device);
      const added = properties.filter(({ code }) => points.includes(code));
      const standard = device.status.filter(({ code }) => !points.includes(code));
      this.#statuses.set(device.id, [...standard, ...added]);
    } catch (error) {
      this.#failures.set(device.id, error);
    }
  }

  #readProperties({ id }: OwnDevice): Promise<TuyaCommand[]> {
    return this.#queue.run(() => readProperties(this.#sources.api, id));
  }

  #wait(work: Promise<unknown>): Promise<unknown> {
    return failureWithin(work, this.#sources.lookupTimeoutMs, this.#signal);
  }
}

/** The devices whose kind cannot be told until their points are loaded. */
export function silentOnes(devices: readonly OwnDevice[]): OwnDevice[] {
  return devices.filter(({ status }) => status.length === 0);
}
