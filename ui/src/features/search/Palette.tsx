import * as Radix from "@radix-ui/react-dialog";
import { Search } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { useTranslation } from "react-i18next";
import { closeDialog, showDialog } from "@/components/Dialog";
import { COMMAND_KEY, hasCommandKey, isComposing } from "@/lib/keys";
import { IndexProgress } from "./IndexStatus";
import { ExcerptLine, Marked } from "./Marked";
import { type Option, usePaletteOptions } from "./usePaletteOptions";

const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

export function showPalette() {
  showDialog(<Palette />);
}

function Palette() {
  const { t } = useTranslation();
  const [text, setText] = useState("");
  // By key, since results that arrive later move the options to other rows.
  const [chosen, setChosen] = useState<string>();
  const [opener] = useState(document.activeElement);
  const { groups, status } = usePaletteOptions(text);
  const options = groups.flatMap((group) => group.options);
  const active = options.find(({ key }) => key === chosen) ?? options[0];
  const idOf = (option: Option) => `palette-${options.indexOf(option)}`;

  function run(option: Option) {
    closeDialog();
    option.run();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (isComposing(event.nativeEvent) || !active) return;
    const step = STEPS[event.key];
    if (step) setChosen(options.at((options.indexOf(active) + step) % options.length)?.key);
    else if (event.key === "Enter" && hasCommandKey(event))
      run({ ...active, run: active.openInDsh ?? active.run });
    else if (event.key === "Enter") run(active);
    else return;
    event.preventDefault();
  }

  function restoreFocus() {
    if (document.activeElement === document.body && opener instanceof HTMLElement) opener.focus();
  }

  return (
    <Radix.Root open onOpenChange={closeDialog}>
      <Radix.Portal>
        <Radix.Overlay className="overlay">
          <Radix.Content
            className="palette"
            aria-describedby={undefined}
            onEscapeKeyDown={(event) => isComposing(event) && event.preventDefault()}
            onCloseAutoFocus={restoreFocus}
          >
            <Radix.Title hidden>{t("search.palette.label")}</Radix.Title>
            <label>
              <Search />
              <input
                type="text"
                role="combobox"
                aria-label={t("search.palette.label")}
                aria-expanded
                aria-controls="palette-options"
                aria-activedescendant={active && idOf(active)}
                placeholder={t("search.palette.placeholder")}
                spellCheck={false}
                value={text}
                onChange={({ target }) => {
                  setText(target.value);
                  setChosen(undefined);
                }}
                onKeyDown={onKeyDown}
              />
            </label>
            <div id="palette-options" role="listbox" aria-label={t("search.palette.label")}>
              {groups.map(({ name, options: members }) => (
                <fieldset key={name}>
                  <legend>{name}</legend>
                  {members.map((option) => (
                    <OptionRow
                      key={idOf(option)}
                      id={idOf(option)}
                      option={option}
                      isActive={option === active}
                      onPoint={() => setChosen(option.key)}
                      onRun={() => run(option)}
                    />
                  ))}
                </fieldset>
              ))}
            </div>
            <IndexProgress />
            <footer>
              <small>{t("search.palette.keys", { key: COMMAND_KEY })}</small>
              <small role="status" className="clip">
                {status}
              </small>
            </footer>
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}

interface RowProps {
  id: string;
  option: Option;
  isActive: boolean;
  onPoint: () => void;
  onRun: () => void;
}

function OptionRow({ id, option, isActive, onPoint, onRun }: RowProps) {
  const { label, icon: Icon, aside, blocked, danger, hit } = option;
  const row = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (isActive) row.current?.scrollIntoView({ block: "nearest" });
  }, [isActive]);
  const excerpt = hit?.excerpts[0];
  return (
    // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the field keeps the keyboard
    <div
      ref={row}
      id={id}
      role="option"
      aria-selected={isActive}
      aria-disabled={blocked ? true : undefined}
      data-danger={danger || undefined}
      onPointerMove={onPoint}
      onClick={onRun}
    >
      {Icon && <Icon />}
      <span className="clip">{hit?.title ? <Marked spans={hit.heading} /> : label}</span>
      <small className="clip">{blocked ?? aside}</small>
      {excerpt && <ExcerptLine excerpt={excerpt} index={0} />}
    </div>
  );
}
