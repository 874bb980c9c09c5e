package objects_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

func TestTwoDumpsShareAllButTheChunksThatDiffer(t *testing.T) {
	db, err := gitobj.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	packs := &objects.Packs{DB: db, Room: 1 << 30}
	defer packs.Close()

	// store writes a dump in pieces of some size, and reads it back.
	store := func(dump []byte, piece int) []objects.Chunk {
		chunker := objects.NewChunker(packs)
		for part := range slices.Chunk(dump, piece) {
			_, _ = chunker.Write(part) // Finish returns the error too.
		}
		chunks, err := chunker.Finish()
		if err != nil || packs.Flush() != nil {
			t.Fatal("the dump was not stored:", err)
		}
		var read []byte
		for _, chunk := range chunks {
			data, _ := packs.Read(chunk.ID) // Then the whole differs.
			read = append(read, data...)
		}
		if !bytes.Equal(read, dump) {
			t.Fatal("the dump does not read back")
		}
		return chunks
	}

	noise := make([]byte, 2<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	withoutLines := make([]byte, 1<<20)
	first := store(slices.Concat(noise, withoutLines), 4096)
	second := store(slices.Concat(noise[:1<<20], []byte("inserted"), noise[1<<20:], withoutLines), 1024)

	ofNoise := second[:len(second)-2]
	isShared := func(c objects.Chunk) bool { return slices.Contains(first, c) }
	if added := slices.DeleteFunc(slices.Clone(ofNoise), isShared); len(ofNoise) < 10 || len(added) > 3 {
		t.Errorf("%d of %d chunks are new", len(added), len(ofNoise))
	}
}
