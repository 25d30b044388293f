# A shop whose review queue is sparse: an order is in it, and pays for it, only while it is flagged and pending.
entities:
  Customer:
    attributes:
      customer_id: ulid
      email: {type: email, case: lower}
      name: string
    key:
      partition: "CUSTOMER#{customer_id}"
      sort: CUSTOMER
    patterns:
      by_email:
        description: Signing in
        by: [email]
        returns: keys

  Order:
    attributes:
      customer_id: ulid
      order_id: ulid
      store_id: id
      status: {enum: [pending, paid, shipped]}
      placed_at: timestamp
      total: number
      flagged_at: optional timestamp
    key:
      partition: "CUSTOMER#{customer_id}"
      sort: "ORDER#{order_id}"
    patterns:
      of_customer:
        description: A customer's order history
        by: [customer_id]
        order: [order_id]
      recent:
        description: A store's orders in one status, by date
        by: [store_id, status]
        order: [placed_at]
        returns: [total]
      review_queue:
        description: Flagged orders that wait for a decision, the oldest first
        order: [flagged_at]
        when: {status: [pending]}
        returns: [total]
        shards: 4

  Line:
    attributes:
      order_id: ulid
      position: {type: integer, width: 3}
      sku: id
      quantity: integer
    key:
      partition: "ORDER#{order_id}"
      sort: "LINE#{position}"
    patterns:
      of_order:
        description: The lines of an invoice
        by: [order_id]
        order: [position]
