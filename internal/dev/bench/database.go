package main

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// database is reached as its owner, who is no superuser.
type database struct {
	address url.URL
}

func parseDatabase(address string) (database, error) {
	u, err := url.Parse(address)
	if err != nil {
		return database{}, err
	}
	return database{*u}, nil
}

func (d database) url() string  { return d.address.String() }
func (d database) name() string { return strings.TrimPrefix(d.address.Path, "/") }

// clone copies a database. The copy lasts until it is dropped or the scenario ends.
func (b *bench) clone(ctx context.Context, template database) (database, error) {
	b.clones++
	db := template
	db.address.Path = fmt.Sprintf("/bench_%d", b.clones)
	b.databases = append(b.databases, db)
	return db, execute(ctx, b.postgres.AdminURL(),
		fmt.Sprintf("create database %s template %s owner %s", db.name(), template.name(), db.address.User.Username()))
}

// template returns a database that load has filled, in the state that autovacuum would leave it in overnight.
func (b *bench) template(ctx context.Context, load task) (database, error) {
	db, err := b.clone(ctx, b.empty)
	if err != nil {
		return db, err
	}
	if _, err := load(ctx, db); err != nil {
		return db, err
	}
	return db, db.vacuum(ctx)
}

func (d database) vacuum(ctx context.Context) error { return execute(ctx, d.url(), "vacuum analyze") }

// vacuumIfDue is called after each night, counted from 0. It vacuums about as often as autovacuum would.
func (d database) vacuumIfDue(ctx context.Context, night int) error {
	const everyNights = 5
	if (night+1)%everyNights != 0 {
		return nil
	}
	return d.vacuum(ctx)
}

func (b *bench) drop(ctx context.Context, db database) error {
	b.databases = slices.DeleteFunc(b.databases, func(d database) bool { return d == db })
	return execute(ctx, b.postgres.AdminURL(), "drop database "+db.name()+" with (force)")
}

func (b *bench) dropDatabases(ctx context.Context) error {
	for len(b.databases) > 0 {
		if err := b.drop(ctx, b.databases[0]); err != nil {
			return err
		}
	}
	return nil
}

func connected(ctx context.Context, address string, use func(*pgx.Conn) error) error {
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return use(conn)
}

func execute(ctx context.Context, address, sql string) error {
	return connected(ctx, address, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sql)
		return err
	})
}

// queryValue runs a query that returns one value.
func queryValue[T any](ctx context.Context, address, sql string) (value T, err error) {
	err = connected(ctx, address, func(conn *pgx.Conn) error { return conn.QueryRow(ctx, sql).Scan(&value) })
	return value, err
}

// await polls until the query is true.
func await(ctx context.Context, conn *pgx.Conn, every time.Duration, query string, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		var done bool
		if err := conn.QueryRow(ctx, query, args...).Scan(&done); err != nil || done {
			return err
		}
		time.Sleep(every)
	}
}
