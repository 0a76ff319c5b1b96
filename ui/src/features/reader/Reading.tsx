import type { UseQueryResult } from "@tanstack/react-query";
import type { Details } from "@/api/generated/Details";
import { Failed, Loading } from "@/components/States";
import { FindBar } from "@/features/search/FindBar";
import { useFinding } from "@/features/search/useFinding";
import { Transcript } from "@/features/transcript/Transcript";

/** A transcript, and the search within it. */
export function Reading({ address, query }: { address: string; query: UseQueryResult<Details> }) {
  if (query.isError) return <Failed error={query.error} retry={query.refetch} />;
  if (query.isPending) return <Loading />;
  return <Searchable address={address} details={query.data} />;
}

function Searchable({ address, details }: { address: string; details: Details }) {
  const finding = useFinding(address, details.session.revision);
  return (
    <>
      {finding && <FindBar finding={finding} />}
      <Transcript key={details.edition} details={details} sought={finding?.sought ?? null} />
    </>
  );
}
