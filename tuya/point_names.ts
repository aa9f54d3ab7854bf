/**
 * What a maker's name for a point gives away. Makers choose their codes freely, so that a factory
 * reset can be `resume` or `init`, but they name it plainly, mostly in Chinese.
 */
import type { Entry } from "./entries.ts";

/** Going back to factory or default settings, formatting storage, and forgetting the network. */
const WIPES =
  /出厂|格式化(?!状态|进度)|(?:恢复|复位)(?:默认|初始)|(?:设备|wi-?fi)(?:重置|复位)|清除配对|factory|restore default/i;
/** Passwords, keys, telephone numbers and coordinates. */
const SECRET = /密码|[密秘]钥|(?:电话|手机)号|[经纬]度|password|phone number/i;
/** A lock's `unlock_temporary`, named for a password, tells only which one was used. */
const UNLOCK_RECORD = /^unlock_/;
/** Unlocking, opening and closing a door, and arming or disarming. */
const WORKS_DOOR =
  /开锁|门锁|(?<!阀)门控|[开关]门|车库|[布撤]防|unlock|disarm|\b(?:door(?! bell)|gate|garage)\b/i;
/** The whole name of a main switch. A longer one says what else it switches. */
const MAIN_SWITCH = /^(?:[总主]?开关|电源(?:开关)?|开关机|power|switch|on\/?off)$/i;

/** Whether setting the point wipes the device. */
export function namesWipe({ name }: Entry): boolean {
  return WIPES.test(name);
}

/** Whether the point's value is a secret. A switch or a choice can only be about one. */
export function namesSecret({ name, type }: Entry, code: string): boolean {
  const isFreeForm = !["boolean", "enum", "bitmap"].includes(type);
  return isFreeForm && SECRET.test(name) && !UNLOCK_RECORD.test(code);
}

/** Whether setting the point may move a door, a lock or an alarm. */
export function namesDoorControl({ name }: Entry): boolean {
  return WORKS_DOOR.test(name);
}

/** Whether the point switches the device itself on and off. */
export function namesMainSwitch({ name, type }: Entry): boolean {
  return type === "boolean" && MAIN_SWITCH.test(name);
}
