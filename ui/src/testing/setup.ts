import { beforeEach } from "vitest";
import { i18n } from "@/i18n";

beforeEach(async () => {
  await i18n.changeLanguage("en");
});
