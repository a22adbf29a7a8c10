/** Keeps a click or a key that was meant for one control from activating the one that replaces it. */

const ACTIVATION_DELAY_MS = 500;

type Control = HTMLButtonElement | HTMLInputElement;

const timers = new WeakMap<Control, number>();

/** Disables a control that has just appeared or moved, and fires `enabled` on it afterwards. */
export function delayActivation(control: Control): void {
  control.disabled = true;
  clearTimeout(timers.get(control));
  const enable = () => {
    control.disabled = false;
    control.dispatchEvent(new Event("enabled"));
  };
  timers.set(control, setTimeout(enable, ACTIVATION_DELAY_MS));
}

export function focusWhenEnabled(control: Control): void {
  if (control.disabled) control.addEventListener("enabled", () => control.focus(), { once: true });
  else control.focus();
}

/** A double-click or a held key activates one control once, however long it lasts. */
export function ignoreRepeatedInput(): void {
  const cancelEvent = (event: Event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  let lastButton: Element | null = null;
  const onClick = (event: MouseEvent) => {
    const button = (event.target as Element).closest("button");
    if (event.detail <= 1) lastButton = button;
    else if (button && button !== lastButton) cancelEvent(event);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const isSubmitKey = event.key === "Enter" && !event.shiftKey;
    if (event.repeat && isSubmitKey) cancelEvent(event);
  };
  document.addEventListener("click", onClick, { capture: true });
  document.addEventListener("keydown", onKeyDown, { capture: true });
}
