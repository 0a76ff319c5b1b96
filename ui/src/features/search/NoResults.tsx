import { SearchX } from "lucide-react";
import { useTranslation } from "react-i18next";
import { showScope, useView } from "@/app/view";
import { Button } from "@/components/Button";
import { Empty } from "@/components/States";
import { KINDS, NO_FILTERS, useFilters } from "./filters";

export function NoResults({ isComplete }: { isComplete: boolean }) {
  const { t } = useTranslation();
  const scope = useView((view) => view.scope);
  const isWidest = useFilters((filters) => filters.kinds === KINDS && filters.trash === "with");

  function widen() {
    showScope({ kind: "all" });
    useFilters.setState({ ...NO_FILTERS, kinds: KINDS, trash: "with" });
  }

  if (!isComplete) return <Empty icon={SearchX} title={t("search.noMatchYet")} />;
  return (
    <Empty icon={SearchX} title={t("search.noMatch")} hint={t("search.noMatchHint")}>
      {(!isWidest || scope.kind !== "all") && (
        <Button onClick={widen}>{t("search.everywhere")}</Button>
      )}
    </Empty>
  );
}
