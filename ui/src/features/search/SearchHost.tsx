import "./search.css";
import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { overviewQuery, useListChangedAt } from "@/api/queries";
import { useShortcut } from "@/lib/useShortcut";
import { findHere } from "./commands";
import { NO_FILTERS, useFilters } from "./filters";
import { stopFinding } from "./find";
import { showPalette } from "./Palette";
import { indexChanges, refreshResults, stopIndexing, updateIndex } from "./queries";

/** While DSH writes, the index waits for a pause. A search does not wait. */
const PAUSE_MS = 10_000;

/** Search's shortcuts, and the indexing of the open home. It starts once the list is there. */
export function SearchHost() {
  const isListed = useQuery(overviewQuery).isSuccess;
  const changedAt = useListChangedAt();
  useShortcut("k", showPalette);
  useShortcut("f", findHere);

  useEffect(() => {
    if (isListed) void updateIndex();
  }, [isListed]);

  useEffect(() => {
    if (!changedAt) return undefined;
    refreshResults();
    const timer = setTimeout(indexChanges, PAUSE_MS);
    return () => clearTimeout(timer);
  }, [changedAt]);

  useEffect(() => leaveHome, []);
  return null;
}

function leaveHome() {
  stopIndexing();
  stopFinding();
  useFilters.setState(NO_FILTERS);
}
