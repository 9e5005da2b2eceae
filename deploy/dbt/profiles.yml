# The defaults reach the database of compose.yaml.
orders:
  target: default
  outputs:
    default:
      type: postgres
      host: "{{ env_var('PGHOST', '127.0.0.1') }}"
      port: "{{ env_var('PGPORT', '5432') | int }}"
      user: "{{ env_var('PGUSER', 'orderly') }}"
      password: "{{ env_var('PGPASSWORD', 'demo-password') }}"
      dbname: "{{ env_var('PGDATABASE', 'orderly') }}"
      schema: analytics
