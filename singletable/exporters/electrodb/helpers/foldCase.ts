// ElectroDB's `casing` folds a whole key. This folds one value inside keys, for writes and queries alike.
function foldCase(entity: any, name: string, to: "lower" | "upper"): void {
  const attribute = entity.model.schema.getAttribute(name);
  if (typeof attribute?.format !== "function") throw new Error("These entities need ElectroDB 3.9");
  attribute.format = (value: string) => (to === "lower" ? value.toLowerCase() : value.toUpperCase());
}
