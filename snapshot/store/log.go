package store

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	stdjson "encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/segmentio/encoding/json"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
)

// LogWriter adds JSON lines to a file that other processes may be adding to.
type LogWriter[T any] struct {
	File *os.File
	// spare is how much of the space that was set aside is left.
	spare int64
	// Values and Bytes count what has been added.
	Values int
	Bytes  int64
}

// OpenLog opens a log for adding to it, and makes it if need be.
func OpenLog[T any](path string) (*LogWriter[T], error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return &LogWriter[T]{File: f}, nil
}

// Add writes all the values at once. Each starts with its newline, so that one which a
// crash cut short does not run into the next.
func (a *LogWriter[T]) Add(values ...T) error {
	lines := make([]byte, 0, len(values)*usualLine)
	var line []byte
	for i := range values {
		var err error
		if line, err = json.Append(line[:0], &values[i], json.EscapeHTML|json.SortMapKeys); err != nil {
			return err
		}
		lines = AppendChecked(append(lines, '\n'), line)
	}
	a.spare -= int64(len(lines))
	if _, err := a.File.Write(lines); err != nil {
		return err
	}
	a.Values += len(values)
	a.Bytes += int64(len(lines))
	return nil
}

// A line's last key is a CRC-32C of all that comes before that key. A line without one is taken as it is.
const (
	checksumKey = `,"crc":"`
	checksumEnd = len(checksumKey) + len(`01234567"}`)
)

// Castagnoli returns the table of CRC-32C.
var Castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

// AppendChecked appends a JSON object that has some key, with its checksum.
func AppendChecked(to, object []byte) []byte {
	body := object[:len(object)-1]
	to = append(append(to, body...), checksumKey...)
	to = hex.AppendEncode(to, binary.BigEndian.AppendUint32(nil, crc32.Checksum(body, Castagnoli())))
	return append(to, `"}`...)
}

// FailsChecksum reports a line that has one, and does not fit it.
func FailsChecksum(line []byte) bool {
	end := len(line) - checksumEnd
	if end < 0 || !bytes.HasPrefix(line[end:], []byte(checksumKey)) {
		return false
	}
	sum, err := hex.DecodeString(string(line[end+len(checksumKey) : len(line)-2]))
	return err != nil || binary.BigEndian.Uint32(sum) != crc32.Checksum(line[:end], Castagnoli())
}

// AddToLog appends values to a log, and makes them last.
func AddToLog[T any](path string, values ...T) error {
	log, err := OpenLog[T](path)
	if err != nil {
		return err
	}
	return errors.Join(log.Add(values...), durable.Sync(log.File), log.File.Close())
}

// reserved is how far a log of changes can still grow once the disk is full.
const reserved = 128 << 10

// KeepReserve sets space aside, so that the log can still grow for a while on a full disk.
func (a *LogWriter[T]) KeepReserve() {
	if a.spare > reserved/2 {
		return
	}
	a.spare = reserved
	if size, err := a.File.Seek(0, io.SeekEnd); err == nil {
		_ = disk.Reserve(a.File, size, reserved) // Without it, a write fails sooner, and that is said.
	}
}

const usualLine, maxLine = 256, 16 << 20

// ReadLog calls visit for each line, and counts those that cannot be read. A missing file
// has no lines.
func ReadLog[T any](path string, visit func(*T)) (damaged int, err error) {
	return SearchLog(path, nil, visit)
}

// SearchLog is [ReadLog] for only the lines that isWanted accepts. Nil accepts all.
func SearchLog[T any](path string, isWanted func(line []byte) bool, visit func(*T)) (damaged int, err error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	defer f.Close()
	var in io.Reader = f
	if strings.HasSuffix(path, ".gz") {
		if in, err = gzip.NewReader(f); err != nil {
			return 1, nil
		}
	}
	batches := make(chan []T, 16)
	go func() {
		defer close(batches)
		damaged = decode(in, isWanted, batches)
	}()
	for batch := range batches {
		for i := range batch {
			visit(&batch[i])
		}
	}
	return damaged, nil
}

// decode sends the values of a log's lines, so that they are used while the next are read. It counts
// the lines that cannot be read.
func decode[T any](in io.Reader, isWanted func([]byte) bool, batches chan<- []T) (damaged int) {
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 16<<10), maxLine)
	var batch []T
	for lines.Scan() {
		line := lines.Bytes()
		if len(line) == 0 || isWanted != nil && !isWanted(line) {
			continue
		}
		var zero T
		batch = append(batch, zero)
		if json.Unmarshal(line, &batch[len(batch)-1]) != nil || FailsChecksum(line) {
			batch = batch[:len(batch)-1]
			if !isCutShort(line) {
				damaged++
			}
		}
		if len(batch) == batchSize {
			batches <- batch
			batch = make([]T, 0, batchSize)
		}
	}
	batches <- batch
	if lines.Err() != nil {
		damaged++
	}
	return damaged
}

const batchSize = 256

// isCutShort reports the start of a record whose writing failed. Its call never went on.
func isCutShort(line []byte) bool {
	var value stdjson.RawMessage
	return line[0] == '{' && errors.Is(stdjson.NewDecoder(bytes.NewReader(line)).Decode(&value), io.ErrUnexpectedEOF)
}

// FirstLine returns the first value of a log.
func FirstLine[T any](path string) (value T, err error) {
	f, err := os.Open(path)
	if err != nil {
		return value, err
	}
	defer f.Close()
	err = stdjson.NewDecoder(f).Decode(&value)
	return value, err
}
