// Left alone, ElectroDB refuses an item that lacks part of a sparse key, its updates skip a constant half and the
// number 0, and `add` or `ifNotExists` put a wrong value in a key. Here a write leaves every key right, or fails.
function keepKeys(entity: any): void {
  type Values = Record<string, unknown>;
  type Half = { field: string; composite: string[] };
  type Index = { index?: string; type?: string; pk: Half; sk?: Half; condition?: (item: Values) => boolean };
  if (!entity._params || !entity._expectIndexFacets || !entity._makeIndexKeys) {
    throw new Error("These entities need ElectroDB 3.9");
  }
  const attributes: Record<string, { field?: string; required?: boolean }> = entity.schema.attributes;
  const indexes = Object.values<Index>(entity.schema.indexes).filter(({ type }) => type !== "composite");
  const halvesOf = ({ pk, sk }: Index) => (sk ? [pk, sk] : [pk]);
  const namesIn = (halves: Half[]) => halves.flatMap((half) => half.composite);
  const fieldOf = (name: string) => attributes[name]?.field ?? name;
  const table = halvesOf(indexes.find(({ index }) => !index)!);
  const storedAnyway = [...table.map((half) => half.field), ...Object.keys(attributes).map(fieldOf)];
  const ownHalves = (index: Index) => halvesOf(index).filter((half) => !storedAnyway.includes(half.field));
  const secondary = indexes.filter((index) => ownHalves(index).length > 0);
  const inEveryItem = secondary.flatMap((index) => (index.condition ? [] : halvesOf(index).map((half) => half.field)));

  const keysFor = (index: Index, halves: Half[], values: Values): Values => {
    const { pk, sk } = entity._makeIndexKeys({ index: index.index, pkAttributes: values, skAttributes: [values] });
    return Object.fromEntries(halves.map((half) => [half.field, half === index.pk ? pk : sk[0]]));
  };

  const addToUpdate = ({ method, keys, update, filter }: any): void => {
    const values: Values = { ...update.composites, ...keys.pk, ...keys.sk[0]?.facets };
    const operations = new Map<string, string>();
    for (const [path, operation] of Object.entries<string>(update.impacted)) {
      const name = update.refs[path].path;
      if (namesIn(table).includes(name)) continue;
      operations.set(name, operation);
      values[name] = operation === "set" ? update.paths[path]?.value : undefined;
    }
    const written: Values = {};
    const dropped: Half[] = [];
    for (const index of secondary) {
      const names = namesIn(halvesOf(index));
      const changed = names.filter((name) => operations.has(name));
      const isWhole = method === "upsert" && names.every((name) => values[name] !== undefined);
      if (changed.length === 0 && !isWhole) continue;
      if (changed.some((name) => operations.get(name) === "remove")) {
        dropped.push(...ownHalves(index));
        continue;
      }
      const halves = ownHalves(index).filter(
        (half) => isWhole || index.condition || half.composite.some((name) => changed.includes(name)),
      );
      const unknown = (index.condition ? names : namesIn(halves)).filter((name) => values[name] === undefined);
      if (unknown.some((name) => attributes[name]?.required || operations.has(name))) {
        throw new Error(`${index.index} needs ${unknown.join(", ")}: use set(), or composite() if unchanged`);
      }
      // Without an optional value, the write is right only for an item that has none.
      for (const name of unknown) filter.ConditionExpression.unsafeSet({}, "notExists", fieldOf(name));
      if (index.condition?.(values) ?? true) Object.assign(written, keysFor(index, halves, values));
      else dropped.push(...halves);
    }
    for (const [field, key] of Object.entries(written)) update.set(field, key);
    for (const { field } of dropped) if (!(field in written || inEveryItem.includes(field))) update.remove(field);
  };

  const makeParams = entity._params.bind(entity);
  entity._expectIndexFacets = () => ({ facets: {}, indexes: [], impactedIndexTypes: {}, conditions: {} });
  entity._params = (state: any, options: unknown) => {
    const { method, put } = state.query;
    if (["update", "patch", "upsert"].includes(method)) addToUpdate(state.query);
    const params = makeParams(state, options);
    for (const index of params.Item ? secondary : []) {
      if (index.condition?.(put.data) ?? true) Object.assign(params.Item, keysFor(index, ownHalves(index), put.data));
    }
    return params;
  };
}
