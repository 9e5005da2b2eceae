name: orders
profile: orders
