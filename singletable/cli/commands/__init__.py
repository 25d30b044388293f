"""DynamoDB single-table design: prove the keys, plan the GSIs, and change a live table safely."""
