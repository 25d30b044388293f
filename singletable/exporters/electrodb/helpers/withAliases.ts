// ElectroDB takes one name for each index. Other patterns that the same key serves are added to `query` here.
function withAliases<E extends { query: object }, A extends Record<string, keyof E["query"]>>(entity: E, aliases: A) {
  const query = entity.query as Record<string, unknown>;
  for (const name in aliases) query[name] = query[String(aliases[name])];
  return entity as E & { query: { [Name in keyof A]: E["query"][A[Name]] } };
}
