package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/parquet-go/parquet-go"
)

const (
	currency      = "EUR"
	secondsPerDay = 24 * 60 * 60
)

type parquetOrder struct {
	OrderID    int64     `parquet:"order_id"`
	CustomerID int64     `parquet:"customer_id"`
	Status     string    `parquet:"status"`
	Amount     int64     `parquet:"amount,decimal(2:12)"`
	Currency   string    `parquet:"currency"`
	Country    string    `parquet:"country"`
	OrderDate  int32     `parquet:"order_date,date"`
	UpdatedAt  time.Time `parquet:"updated_at,timestamp(microsecond)"`
}

func (e export) write(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	name := filepath.Join(dir, "orders-"+e.day.Format(time.DateOnly))
	if e.parquet {
		return parquet.WriteFile(name+".parquet", e.parquetRows(), parquet.Compression(&parquet.Snappy))
	}
	return os.WriteFile(name+".csv", e.csv(), 0o644)
}

// csv needs no quoting, since no value has a comma.
func (e export) csv() []byte {
	out := bytes.NewBufferString("order_id,customer_id,status,amount,currency,country,order_date,updated_at\n")
	for _, o := range e.orders {
		fmt.Fprintf(out, "%d,%d,%s,%d.%02d,%s,%s,%s,%s\n", o.id, o.customer, o.status, o.cents/100, o.cents%100,
			currency, o.country, o.placed.Format(time.DateOnly), o.updated.Format(time.RFC3339))
	}
	return out.Bytes()
}

func (e export) parquetRows() []parquetOrder {
	rows := make([]parquetOrder, len(e.orders))
	for i, o := range e.orders {
		rows[i] = parquetOrder{
			OrderID: o.id, CustomerID: o.customer, Status: o.status, Amount: o.cents, Currency: currency,
			Country: o.country, OrderDate: int32(o.placed.Unix() / secondsPerDay), UpdatedAt: o.updated,
		}
	}
	return rows
}
