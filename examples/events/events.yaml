# Six questions, two keys: each question of a chain gives one more attribute of the same key.
entities:
  Event:
    attributes:
      event_id: ulid
      city: id
      venue: id
      artist: id
      status: {enum: [announced, on_sale, sold_out]}
      starts_at: timestamp
      title: string
    key:
      partition: "EVENT#{event_id}"
      sort: EVENT
    patterns:
      in_city: {by: [city]}
      at_venue: {by: [city, venue]}
      next_at_venue: {by: [city, venue], order: [starts_at]}

      of_artist: {by: [artist]}
      of_artist_by_status: {by: [artist, status]}
      next_of_artist: {by: [artist, status], order: [starts_at]}
