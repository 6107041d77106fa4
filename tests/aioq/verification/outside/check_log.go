// Checks a registry's checkpoints and proofs with the packages behind Go's checksum database.
// Reads the evidence as JSON on standard input, and panics at the first thing that they refuse.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type evidence struct {
	Origin     string
	Keys       [][]byte
	Inclusions []struct {
		Index      int64
		Leaf       string
		Checkpoint string
		Hashes     tlog.RecordProof
	}
	Consistencies []struct {
		Old, New string
		Hashes   tlog.TreeProof
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	var given evidence
	check(json.NewDecoder(os.Stdin).Decode(&given))
	var verifiers []note.Verifier
	for _, key := range given.Keys {
		verifiers = append(verifiers, must(note.NewVerifier(must(note.NewEd25519VerifierKey(given.Origin, key)))))
	}
	open := func(checkpoint string) (int64, tlog.Hash) {
		lines := strings.Split(must(note.Open([]byte(checkpoint), note.VerifierList(verifiers...))).Text, "\n")
		return must(strconv.ParseInt(lines[1], 10, 64)), must(tlog.ParseHash(lines[2]))
	}
	for _, proof := range given.Inclusions {
		size, root := open(proof.Checkpoint)
		check(tlog.CheckRecord(proof.Hashes, size, root, proof.Index, tlog.RecordHash([]byte(proof.Leaf))))
	}
	for _, proof := range given.Consistencies {
		oldSize, oldRoot := open(proof.Old)
		size, root := open(proof.New)
		check(tlog.CheckTree(proof.Hashes, size, root, oldSize, oldRoot))
	}
	fmt.Println(len(given.Inclusions), len(given.Consistencies))
}
