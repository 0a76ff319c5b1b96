import type { UseQueryResult } from "@tanstack/react-query";
import { useMemo } from "react";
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
  if (query.isError) return <Failed error={query.error} retry={query.refetch} />;
  if (!details) return <Loading />;
  return (
    <>
      {finding && <FindBar finding={finding} />}
      <Transcript
        key={details.edition}
        details={details}
        sought={finding?.sought ?? null}
        onOutdated={query.refetch}
      />
    </>
  );
}
