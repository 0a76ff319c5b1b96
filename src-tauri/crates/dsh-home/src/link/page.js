// The link's part in DSH's page: it shows the session that Drydock asks for, and adds two items to
// the menu of a session.
//
// An error while this loads would replace DSH's whole page with a failure. So it needs nothing up
// front, and each part asks for its services in a scope of its own, where it may fail alone.

/** @import { Answer, Component, Modules, Navigation, Next, Notice, PageContext, PageWindow, RowProps, Words } from "./page.d.mts" */

// DSH joins the scripts of all plugins, so the block keeps these names out of their way.
{
  /** Drydock puts the package's name here when it installs the link. */
  const EDITION = "%EDITION%";
  const PAUSE_MS = 2000;
  const SHOW_ATTEMPTS = 10;
  const SHOW_INTERVAL_MS = 300;
  const NOTICE_MS = 10_000;
  const MENU_SLOT = "sidebar.workspaces.session.menu.item";
  const page = /** @type {PageWindow} */ (/** @type {unknown} */ (globalThis));

  /** @param {() => unknown} action */
  const attempt = async (action) => {
    try {
      await action();
    } catch (error) {
      console.warn("Drydock's link:", error);
    }
  };

  /** @param {number} milliseconds */
  const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

  /**
   * @template T @param {string} route @param {object} body @param {AbortSignal} [signal]
   * @returns {Promise<T>}
   */
  const ask = async (route, body, signal) => {
    // The address is relative, as DSH may be served under a prefix.
    const response = await fetch(`api/${EDITION}.${route}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
      signal,
    });
    if (!response.ok) throw new Error(await response.text());
    return /** @type {T} */ (await response.json());
  };

  /**
   * A session that Drydock changed while it was on screen says "Session unavailable" until the page
   * lets go of it. Both members are private to DSH.
   * @param {Navigation | undefined} navigation @param {string} id
   */
  const leave = async (navigation, id) => {
    if (navigation?.mainReference?.sessionId !== id) return;
    navigation.clearMain?.();
    // The side panel lets go only when it is next drawn.
    await sleep(SHOW_INTERVAL_MS);
  };

  /** A session that has just been imported may be unknown for a moment. @param {PageContext} ctx @param {string} id */
  const show = async (ctx, id) => {
    await attempt(() => leave(ctx.uiWorkspace, id));
    for (let attempts = 0; attempts < SHOW_ATTEMPTS; attempts++) {
      try {
        ctx.uiWorkspace.openSession(id);
        page.focus();
        return true;
      } catch {
        await sleep(SHOW_INTERVAL_MS);
      }
    }
    return false;
  };

  /** @param {PageContext} ctx */
  const showWhatDrydockAsks = async (ctx) => {
    if (typeof ctx.uiWorkspace.openSession !== "function") return;
    const unloading = new AbortController();
    const { signal } = unloading;
    ctx.effect(() => () => unloading.abort());
    let focusedAt = Date.now();
    page.addEventListener("focus", () => (focusedAt = Date.now()), { signal });
    while (!signal.aborted) {
      try {
        /** @type {Next} */
        const next = await ask("next", { focusedAt }, signal);
        if (next.pause) await sleep(PAUSE_MS);
        if (next.show) {
          const isShown = await show(ctx, next.show.id);
          await ask("shown", { ticket: next.show.ticket, isShown }, signal);
        }
      } catch {
        // DSH is restarting, or this page is no longer signed in.
        await sleep(PAUSE_MS);
      }
    }
  };

  /** @param {PageContext} ctx @param {Modules} load */
  const addMenuItems = async (ctx, load) => {
    const { createElement, useSyncExternalStore } = load("react");
    const parts = load("@deepseek-ai/dsh-client-ui-primitives");
    const { MenuItemButton, Toast } = parts;
    if (!MenuItemButton || !Toast) return;
    /** @type {{ en: Words, zh: Words }} */
    const allWords = await ask("words", {});
    const isChinese = () => String(ctx.get("locale")?.getLocale?.().active).startsWith("zh");
    const words = () => (isChinese() ? allWords.zh : allWords.en);
    /** @param {Component | undefined} icon */
    const drawn = (icon) => icon && createElement(icon, {});

    /** @type {Notice | null} */
    let notice = null;
    let serial = 0;
    /** @type {Set<() => void>} */
    const listeners = new Set();
    /** @param {() => void} listener */
    const subscribe = (listener) => {
      listeners.add(listener);
      return () => listeners.delete(listener);
    };
    /** @param {Notice | null} next */
    const tell = (next) => {
      notice = next;
      serial++;
      for (const listener of listeners) listener();
    };

    /** @param {"open" | "trash" | "undo"} action @param {string} id */
    const run = async (action, id) => {
      try {
        /** @type {Answer} */
        const { done, text, operation } = await ask(action, { id, isChinese: isChinese() });
        const undo = action === "trash" && operation ? () => run("undo", id) : undefined;
        if (text) tell({ done, text, undo });
        if (done && action === "trash") await attempt(() => leave(ctx.get("uiWorkspace"), id));
      } catch (error) {
        console.warn("Drydock's link:", error);
        tell({ done: false, text: words().failed });
      }
    };

    /** @param {"open" | "trash"} action @param {Component | undefined} icon */
    const menuItem =
      (action, icon) =>
      /** @param {RowProps} props */
      ({ sessionId, useMenuOpenState }) => {
        const [, setMenuOpen] = useMenuOpenState();
        const onSelect = () => {
          setMenuOpen(false);
          void run(action, sessionId);
        };
        const separatorBefore = action === "open";
        const props = { icon: drawn(icon), separatorBefore, onSelect };
        return createElement(MenuItemButton, props, words()[action]);
      };

    const noticeToast = () => {
      const shown = useSyncExternalStore(subscribe, () => notice);
      if (!shown) return null;
      const { done, text, undo } = shown;
      const onClick = () => {
        tell(null);
        undo?.();
      };
      return createElement(Toast, {
        key: serial,
        text,
        holdMs: NOTICE_MS,
        onDone: () => tell(null),
        ...(done ? { tone: "success" } : { icon: drawn(parts.IconWarningOutlineRegular) }),
        ...(undo && { actions: [{ label: words().undo, onClick }] }),
      });
    };

    /** @param {string} name @param {string} id @param {number} order @param {Component} component */
    const add = (name, id, order, component) =>
      ctx.slots.inject(name, () =>
        ctx.slots.register({ name, id: `${EDITION}.${id}`, order }, component),
      );
    add("shell.overlay", "notice", 0, noticeToast);
    add(MENU_SLOT, "open", 600, menuItem("open", parts.IconRightUpOutlineRegular));
    add(MENU_SLOT, "trash", 610, menuItem("trash", parts.IconTrashOutlineRegular));
  };

  page.__ModuleLoader__.load({
    id: EDITION,
    factory: (load) => ({
      apply(ctx) {
        /** @param {string} service @param {(scope: PageContext) => unknown} start */
        const startWith = (service, start) =>
          attempt(() => ctx.inject([service], (scope) => void attempt(() => start(scope))));
        startWith("uiWorkspace", showWhatDrydockAsks);
        startWith("slots", (scope) => addMenuItems(scope, load));
      },
    }),
  });
}
