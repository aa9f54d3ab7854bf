/**
 * The points that Tuya's standard gives one meaning. Any other code is a maker's own, and only the
 * specification tells whether it holds a password or wipes the device.
 */

const SWITCH =
  /^(?:switch(?:_(?:led|usb|fan|spray))?(?:_?\d+)?|(?:fan|power|alarm)_switch|power(?:_go)?|light|start|child_lock)$/i;
const CHOICE = /^(?:(?:work_|master_)?mode|control(?:_\d)?|fan_speed_enum|level)$/;
const READING =
  /^(?:cur_|va_|(?:temp|humidity|bright|percent|battery|countdown)(?:_|$))|_(?:state|status|value)$/;

/** Whether `code` is a standard switch, mode or motor control. */
export function isCommonControl(code: string): boolean {
  return SWITCH.test(code) || CHOICE.test(code);
}

/** Whether `code` is a standard control, state or measurement. */
export function isCommonPoint(code: string): boolean {
  return isCommonControl(code) || READING.test(code);
}
