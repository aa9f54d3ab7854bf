/** Which devices keep a home shut, so that moving one waits for the person. */
import { namesDoor } from "./door_names.ts";
import { kindOf } from "./kinds.ts";
import type { KnownDevice, OwnDevice } from "./own_devices.ts";
import type { Survey } from "./survey.ts";

const KINDS = ["lock", "garage_door", "alarm"];
/** Door and window openers, and gateways, which can have an alarm built in. */
const CATEGORIES = ["mc", "wg2"];
/** Points that work a bolt, a door or an alarm, on a device of any category. */
const GUARDED_CODE =
  /unlock|doorlock|siren|garage|(?:^|_)(?:door|gate|(?:dis)?arm(?:ed|ing)?)(?:_?\d|_|$)|^(?:lock_motor|manual_lock|automatic_lock|open_close|master_(?:mode|state)|alarm_(?:switch|active)|switch_alarm|muffling)/i;
/** Points by which a relay or a motor shows that it works a door. */
const DOOR_POINT = /door(?!bell)(?<!(?:in|out)door)|garage|(?:^|_)gate(?:_|$)/i;
/** The kinds that can be wired to anything, so that their names and points must tell. */
const RELAY_KINDS = ["switch", "plug", "curtain", "sensor", "meter", "hub", "other"];
/** On an appliance such a code is a child lock, so it counts only on a relay or a camera. */
const LOCK_CODE = /(?:^|(?<!child|key|button|panel|screen)_)lock(?:\d|_|$)/i;
/** A video doorbell can have a relay, for the door that it watches. */
const RELAY_CODE = /^(?:switch|relay)(?:_?\d+)?$/i;
/** A scene can name a point by its bare number, which tells nothing about it. */
const BARE_NUMBER = /^\d+$/;

/** A device as the `guardedDevices` option sees it. */
export interface GuardCandidate {
  /** Tuya's id. */
  id: string;
  /** The person's name for it. */
  name: string;
  /** Its kind, such as `switch`. */
  kind: string;
}

/** More devices to guard: their ids, or a function that picks them. */
export type GuardedDevices = readonly string[] | ((device: GuardCandidate) => boolean);

/** Whether setting these points of a device may move a lock, a door, a gate or an alarm. */
export type Guard = (survey: Survey, device: OwnDevice, codes: readonly string[]) => boolean;

/** The built-in rule, with the app's `marked` devices. Throws a `TypeError` for a bad option. */
export function guardWith(marked: GuardedDevices = []): Guard {
  if (typeof marked !== "function" && !Array.isArray(marked)) {
    throw new TypeError('Option "guardedDevices" must be an array of device ids, or a function');
  }
  return (survey, listed, codes) => {
    const device = survey.known(listed);
    const { id, name, kind, category, status } = device;
    if (typeof marked === "function" ? marked({ id, name, kind }) : marked.includes(id)) {
      return true;
    }
    if (KINDS.includes(kind) || CATEGORIES.includes(category)) return true;
    if (codes.some((code) => GUARDED_CODE.test(code))) return true;
    if (!canWorkDoor(kind)) return false;
    if (codes.some((code) => device.spec?.doorControls.includes(code))) return true;
    const isPlainRelay = status.length > 0 && codes.every((code) => RELAY_CODE.test(code));
    if (survey.failureOf(listed) !== undefined && !isPlainRelay) return true;
    if (kind === "camera") return codes.some(mayOpenFromCamera);
    return survey.lacksGangNames(listed) || worksDoor(device, codes);
  };
}

/** The devices whose points must be loaded before a {@linkcode Guard} can judge them. */
export function judgedByPoints(devices: readonly OwnDevice[]): OwnDevice[] {
  return devices.filter((device) => device.status.length === 0 || canWorkDoor(kindOf(device)));
}

function canWorkDoor(kind: string): boolean {
  return kind === "camera" || RELAY_KINDS.includes(kind);
}

function mayOpenFromCamera(code: string): boolean {
  return [LOCK_CODE, RELAY_CODE, BARE_NUMBER].some((pattern) => pattern.test(code));
}

function worksDoor(device: KnownDevice, codes: readonly string[]): boolean {
  const points = [...device.status.map(({ code }) => code), ...device.spec?.readable.keys() ?? []];
  if (points.some((code) => DOOR_POINT.test(code))) return true;
  if (codes.some((code) => LOCK_CODE.test(code))) return true;
  const gangs = (device.channels ?? []).filter(({ identifier }) => {
    return codes.some((code) => mayMoveGang(code, identifier));
  });
  return [device.name, device.productName, ...gangs.map(({ name }) => name)].some(namesDoor);
}

/** A gang's timer moves it too, and a point with no number, such as a master switch, may move any. */
function mayMoveGang(code: string, gangCode: string): boolean {
  const number = gangNumber(code);
  if (number === undefined || BARE_NUMBER.test(code)) return true;
  // A first gang is often just `switch`, beside `switch_2`.
  return number === (gangNumber(gangCode) ?? "1");
}

function gangNumber(code: string): string | undefined {
  return /\d+$/.exec(code)?.[0];
}
