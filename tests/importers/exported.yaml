name: shop
table:
  indexes:
    by_total: {local: true, sort_key: {field: total_sk, type: N}}
    by_place: {partition_key: [country, city], sort_key: [floor]}
    by_code: {partition_key: code}
x-version: &version {const: "1"}
entities:
  Customer:
    attributes:
      __edb_e__: {const: Customer}
      __edb_v__: *version
      customer_id: id
      email: {type: email, case: lower}
      name: {type: string, max_length: 20, field: nm}
      tier: {enum: [basic, gold]}
      country: id
      city: string
      floor: integer
      address: optional map
    key: {partition: "CUSTOMER#{customer_id}", sort: PROFILE}
    patterns:
      account: {by: [customer_id], collection: account}
      by_email: {key: {partition: "email#{email}", sort: CUSTOMER}, returns: [name]}
      of_tier: {by: [tier], when: {tier: [gold]}}
      nearby: {by: [country, city], order: [floor], index: by_place}
  Order:
    attributes:
      __edb_e__: {const: Order}
      __edb_v__: *version
      kind: {const: order}
      customer_id: id
      order_id: {type: integer, width: 6}
      status: {enum: [pending, paid, shipped]}
      placed_at: timestamp
      total: number
      gift: boolean
      flagged_at: optional timestamp
      code: {pattern: "[A-Z]{2}-\\d+", optional: true}
      lines: optional list
    key: {partition: "CUSTOMER#{customer_id}", sort: "ORDER#{order_id}"}
    patterns:
      of_customer: {by: [customer_id], collection: account}
      one: {by: [customer_id, order_id]}
      dearest: {by: [customer_id], order: [total], index: by_total, key: {sort: "{total}"}}
      recent: {by: [status, gift], order: [placed_at], returns: [total]}
      flagged: {key: {partition: FLAGGED, sort: "AT#{flagged_at}"}}
      unpaid: {key: {partition: UNPAID, sort: "{status}#{order_id}"}, when: {status: [pending]}}
      with_code: {by: [code], index: by_code}
  "new */ `${x}` \"\u2028":
    attributes:
      __edb_e__: {const: "odd\"\\\n"}
      __edb_v__: *version
      the-id: uuid
    key: {partition: {template: "Odd'\"`#{the-id}", case: upper}, sort: "$"}
    patterns:
      "get\nit": {by: [the-id]}
