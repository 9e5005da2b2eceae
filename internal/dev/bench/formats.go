package main

import (
	"bytes"
	"errors"
	"iter"
	"strconv"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/parquet-go/parquet-go"
)

// rowGroupRows is what pyarrow writes by default. Small groups would flatter the memory figure.
const rowGroupRows = 1 << 20

type format struct {
	extension string
	encode    func(keyType, iter.Seq[order]) ([]byte, error)
}

var (
	asCSV     = format{".csv", encodeCSV}
	asGzip    = format{".csv.gz", encodeGzip}
	asParquet = format{".parquet", encodeParquet}
)

func encodeCSV(key keyType, orders iter.Seq[order]) ([]byte, error) {
	out := bytes.NewBufferString(columnNames + "\n")
	for o := range orders {
		out.Write(o.appendCSV(out.AvailableBuffer(), key))
	}
	return out.Bytes(), nil
}

func (o order) appendCSV(out []byte, key keyType) []byte {
	out = key.appendKey(out, o.number)
	out = strconv.AppendInt(append(out, ','), o.customer, 10)
	out = append(append(out, ','), o.status...)
	out = strconv.AppendInt(append(out, ','), o.cents/100, 10)
	out = append(out, '.', byte('0'+o.cents/10%10), byte('0'+o.cents%10))
	out = append(append(out, ','), o.currency...)
	out = strconv.AppendInt(append(out, ','), int64(o.quantity), 10)
	out = o.placed.AppendFormat(append(out, ','), time.DateOnly)
	out = o.updated.AppendFormat(append(out, ','), time.RFC3339)
	return append(out, '\n')
}

func encodeGzip(key keyType, orders iter.Seq[order]) ([]byte, error) {
	plain, err := encodeCSV(key, orders)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err = w.Write(plain)
	err = errors.Join(err, w.Close())
	return out.Bytes(), err
}

type parquetOrder struct {
	OrderID    int64  `parquet:"order_id"`
	CustomerID int64  `parquet:"customer_id"`
	Status     string `parquet:"status,dict"`
	Amount     int64  `parquet:"amount,decimal(2:12)"`
	Currency   string `parquet:"currency,dict"`
	Quantity   int32  `parquet:"quantity"`
	OrderDate  int32  `parquet:"order_date,date"`
	UpdatedAt  int64  `parquet:"updated_at,timestamp(microsecond)"`
}

func encodeParquet(key keyType, orders iter.Seq[order]) ([]byte, error) {
	if key != orderedKeys {
		return nil, errors.New("only bigint keys are written as Parquet")
	}
	var rows []parquetOrder
	for o := range orders {
		rows = append(rows, parquetOrder{
			OrderID: o.number, CustomerID: o.customer, Status: o.status, Amount: o.cents, Currency: o.currency,
			Quantity: o.quantity, OrderDate: int32(o.placed.Unix() / int64(day/time.Second)), UpdatedAt: o.updated.UnixMicro(),
		})
	}
	var out bytes.Buffer
	err := parquet.Write(&out, rows, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(rowGroupRows))
	return out.Bytes(), err
}
