import type { VaultLogin } from "@/api/generated/VaultLogin";
import type { VaultPlace } from "@/api/generated/VaultPlace";
import { shortPath } from "@/lib/paths";

export type PlaceKind = "folder" | "webdav" | "s3";

export const NO_PLACE: VaultPlace = { address: "", endpoint: null, region: null, allowHttp: false };
export const NO_LOGIN: VaultLogin = { user: "", password: "", sessionToken: null };

export function kindOf({ address }: VaultPlace): PlaceKind {
  if (!address.includes("://")) return "folder";
  return address.toLowerCase().startsWith("s3://") ? "s3" : "webdav";
}

export function placeName(place: VaultPlace): string {
  return kindOf(place) === "folder" ? shortPath(place.address) : place.address;
}

/** People leave out `https://` and `s3://`, without which an address would be that of a folder. */
export function withScheme(kind: PlaceKind, place: VaultPlace): VaultPlace {
  const address = place.address.trim();
  if (kind === "folder" || address.includes("://")) return place;
  return { ...place, address: `${kind === "s3" ? "s3" : "https"}://${address}` };
}
