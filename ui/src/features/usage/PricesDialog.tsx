import "./usage.css";
import { useQuery } from "@tanstack/react-query";
import { type FormEvent, useState } from "react";
import { useTranslation } from "react-i18next";
import type { Currency } from "@/api/generated/Currency";
import type { Price } from "@/api/generated/Price";
import type { Prices } from "@/api/generated/Prices";
import { Button } from "@/components/Button";
import { Checkbox } from "@/components/Checkbox";
import { Dialog } from "@/components/Dialog";
import { Segments } from "@/components/Segments";
import { Failed, Loading } from "@/components/States";
import { facts } from "@/i18n/format";
import { formatPrice, signOf } from "./format";
import { changePrices, pricesQuery } from "./queries";

const CURRENCIES = ["CNY", "USD"] as const;
const AMOUNTS = [
  ["input", "input"],
  ["cacheRead", "cached"],
  ["output", "output"],
] as const;

export function PricesDialog() {
  const { t } = useTranslation();
  const query = useQuery(pricesQuery);
  return (
    <Dialog title={t("usage.prices")} lead={t("usage.pricesLead")} size="wide">
      {query.isPending && <Loading />}
      {query.isError && <Failed error={query.error} retry={query.refetch} />}
      {query.isSuccess && <PriceTable prices={query.data} />}
    </Dialog>
  );
}

function PriceTable({ prices: { currency, own, builtIn } }: { prices: Prices }) {
  const { t } = useTranslation();
  const [edited, setEdited] = useState<Price>();
  const shown = [...own, ...builtIn].filter((price) => price.currency === currency);
  return (
    <>
      <Segments
        label={t("usage.currency")}
        value={currency}
        options={CURRENCIES.map((each) => [each, `${signOf(each)} ${each}`])}
        onChange={(currency) => changePrices({ change: "currency", currency })}
      />
      <PriceForm key={JSON.stringify([edited, currency])} initial={edited} currency={currency} />
      <table className="figures prices">
        <thead>
          <tr>
            <th>{t("usage.by.model")}</th>
            {AMOUNTS.map(([name, word]) => (
              <th key={name}>{t(`usage.${word}`)}</th>
            ))}
            <th />
          </tr>
        </thead>
        <tbody>
          {shown.map((price) => {
            const { model, since, hasOffPeak } = price;
            const isOwn = own.includes(price);
            return (
              <tr key={facts(model, since, isOwn && "own")}>
                <td>
                  <div className="clip">{model}</div>
                  <small>
                    {facts(
                      isOwn && t("usage.ownPrice"),
                      since && `${t("usage.since")} ${since}`,
                      hasOffPeak && t("usage.halfOffPeak"),
                    )}
                  </small>
                </td>
                {AMOUNTS.map(([name]) => (
                  <td key={name}>{formatPrice(price[name], currency)}</td>
                ))}
                <td>
                  <Button
                    tone="link"
                    onClick={() =>
                      isOwn ? changePrices({ change: "remove", model }) : setEdited(price)
                    }
                  >
                    {t(isOwn ? "usage.removePrice" : "usage.changePrice")}
                  </Button>
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </>
  );
}

function PriceForm({ initial, currency }: { initial?: Price; currency: Currency }) {
  const { t } = useTranslation();
  const [hasOffPeak, setHasOffPeak] = useState(initial?.hasOffPeak ?? false);

  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const text = (name: string) => String(form.get(name));
    const price = {
      model: text("model"),
      since: text("since") || null,
      input: Number(text("input")),
      cacheRead: Number(text("cacheRead")),
      output: Number(text("output")),
      currency,
      hasOffPeak,
    };
    void changePrices({ change: "set", price });
  }

  return (
    <form className="price-form" onSubmit={submit}>
      <label>
        <small>{t("usage.by.model")}</small>
        <input className="field" name="model" required defaultValue={initial?.model} />
      </label>
      {AMOUNTS.map(([name, word]) => (
        <label key={name}>
          <small>{t(`usage.${word}`)}</small>
          <input
            className="field"
            name={name}
            type="number"
            min={0}
            step="any"
            required
            defaultValue={initial?.[name]}
          />
        </label>
      ))}
      <label>
        <small>{t("usage.since")}</small>
        <input className="field" name="since" type="date" defaultValue={initial?.since ?? ""} />
      </label>
      <Checkbox label={t("usage.halfOffPeak")} checked={hasOffPeak} onChange={setHasOffPeak} />
      <Button type="submit">{t("usage.setPrice")}</Button>
    </form>
  );
}
