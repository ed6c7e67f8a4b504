package disk

import (
	"errors"
	"os"
)

// Scratch opens a file in the temporary folder. It has no name, so that no crash leaves it behind.
func Scratch() (*os.File, error) {
	file, err := os.CreateTemp("", "fresnel-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
