import type { UseQueryResult } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import type { Details } from "@/api/generated/Details";
import type { Session } from "@/api/generated/Session";
import { Failed, Loading } from "@/components/States";
import { FindBar } from "@/features/search/FindBar";
import { useFinding } from "@/features/search/useFinding";
import { Transcript } from "@/features/transcript/Transcript";

interface Props {
  /** It may be newer than the details. For a session in the trash, its id is its address. */
  session: Pick<Session, "id" | "revision">;
  query: UseQueryResult<Details>;
}

/** A transcript, and the search within it. */
export function Reading({ session: { id, revision }, query }: Props) {
  const finding = useFinding(id, revision);
  const details = useMemo(
    () => query.data && { ...query.data, session: { ...query.data.session, id, revision } },
    [query.data, id, revision],
  );
  // A log that is rewritten with the same pages, as when a message is hidden, keeps the reader's place.
  const [shown, setShown] = useState({ edition: "", pages: 0, key: "" });
  if (details && (details.edition !== shown.edition || details.pages !== shown.pages)) {
    const { edition, pages } = details;
    const isAnother = edition !== shown.edition && pages !== shown.pages;
    setShown({ edition, pages, key: isAnother ? edition : shown.key });
  }
  if (query.isError) return <Failed error={query.error} retry={query.refetch} />;
  if (!details) return <Loading />;
  return (
    <>
      {finding && <FindBar finding={finding} />}
      <Transcript
        key={shown.key}
        details={details}
        sought={finding?.sought ?? null}
        onOutdated={query.refetch}
      />
    </>
  );
}
