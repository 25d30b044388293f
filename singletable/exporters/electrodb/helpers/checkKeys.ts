// Hooks an entity, or throws if this ElectroDB would not then write the planned keys. Each sample is put, and the one
// before it is updated into it. That is done on a copy of the entity without its validation, and nothing is sent.
function checkKeys(entity: any, samples: Record<"item" | "keys", any>[], hook?: (entity: any) => void): void {
  const indexes = Object.values<any>(entity.schema.indexes).filter(({ type }) => type !== "composite");
  const halves = (index: any): any[] => (index.sk ? [index.pk, index.sk] : [index.pk]);
  const inTableKey = halves(indexes.find(({ index }) => !index)).flatMap((half) => half.composite);
  const declared = Object.entries<any>(entity.schema.attributes);
  const fields = indexes
    .flatMap((index) => halves(index).map((half) => half.field))
    .filter((field) => !declared.some(([name, attribute]) => (attribute.field ?? name) === field));
  const attributes = declared.map(([name, { validate: _, required, ...rest }]) => [
    name,
    { ...rest, required: Boolean(required) && name in samples[0]!.item },
  ]);
  const model = { ...entity.schema, attributes: Object.fromEntries(attributes) };
  const copy: any = new Entity(model, { table: "singletable-key-check" });
  hook?.(copy);

  const update = (from: any, to: any): Record<string, unknown> => {
    const set = Object.entries(to.item).filter(([name]) => !inTableKey.includes(name));
    const removed = Object.keys(samples[0]!.item).filter((name) => !(name in to.item));
    const params = copy.patch(to.item).set(Object.fromEntries(set)).remove(removed).params();
    const after = { ...from.keys, ...params.Key };
    for (const [, name, value] of params.UpdateExpression.matchAll(/(#[^\s,]+)(?: = (:[^\s,]+))?/g)) {
      after[params.ExpressionAttributeNames[name]] = params.ExpressionAttributeValues[value];
    }
    return after;
  };

  try {
    samples.forEach((sample, at) => {
      const before = samples[at - 1] ?? samples[samples.length - 1];
      const writes = { put: copy.put(sample.item).params().Item, update: update(before, sample) };
      for (const [write, item] of Object.entries(writes)) {
        for (const field of fields.filter((field) => item[field] !== sample.keys[field])) {
          throw new Error(`${write} gives ${field} = ${item[field]}, not ${sample.keys[field]}`);
        }
      }
    });
  } catch (error) {
    const cause = `this one would not write ${entity.schema.model.entity}'s planned keys: ${(error as Error).message}`;
    throw new Error(`These entities need ElectroDB 3.9, and ${cause}`);
  }
  hook?.(entity);
}
