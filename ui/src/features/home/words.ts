export const homeWords = { en: {}, zh: {} };

export const homeNotes = { en: {}, zh: {} };

export const homeCauses = {
  en: { "sqlite-store": "DSH keeps sessions in a SQLite database" },
  zh: { "sqlite-store": "DSH 把会话保存在 SQLite 数据库中" },
};

export const homeAdvice = {
  en: { "sqlite-store": "Drydock backs that database up, and does not change it." },
  zh: { "sqlite-store": "Drydock 会备份这个数据库，但不会改动它。" },
};
