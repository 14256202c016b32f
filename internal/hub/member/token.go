package member

import "crypto/sha256"

// A TokenHash is all that is stored of a token. A token is too random to be guessed
// from its hash, so that need not be slow.
type TokenHash [sha256.Size]byte

// HashToken returns a token's hash.
func HashToken(token string) TokenHash { return sha256.Sum256([]byte(token)) }
