import { useQuery } from "@tanstack/react-query";
import type { Startup } from "@/api/generated/Startup";
import { startupQuery } from "@/api/queries";
import { Boundary } from "@/components/Boundary";
import { DialogHost } from "@/components/Dialog";
import { Failed, Loading } from "@/components/States";
import { ToastHost } from "@/components/ToastHost";
import { Welcome } from "@/features/home/Welcome";
import { DropHint } from "@/features/import/DropHint";
import { useAppearance } from "@/features/settings/useAppearance";
import { HomeWindow } from "./HomeWindow";
import { useFocusKeeper } from "./useFocusKeeper";

export function App() {
  const startup = useQuery(startupQuery);
  useAppearance(startup.data);
  useFocusKeeper();
  if (startup.isError) return <Failed error={startup.error} retry={startup.refetch} />;
  if (startup.isPending) return <Loading />;
  return (
    <Boundary>
      <Content startup={startup.data} />
      <DialogHost />
      <ToastHost />
      <DropHint />
    </Boundary>
  );
}

function Content({ startup: { home, failure } }: { startup: Startup }) {
  return home ? <HomeWindow key={home.path} home={home} /> : <Welcome failure={failure} />;
}
