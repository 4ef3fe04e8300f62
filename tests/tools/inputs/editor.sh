#!/usr/bin/env bash
# Usage: editor.sh FILE [ARGUMENT]...
# Opens FILE in gc-mlir-lsp, and asks what is at the start of its third line. Prints the answers, one to a line.
set -euo pipefail
export LC_ALL=C

send() {
  local message
  message=$(jq -cn --rawfile text "$1" "{jsonrpc: \"2.0\"} + $2")
  printf 'Content-Length: %d\r\n\r\n%s' "${#message}" "$message"
}

document='uri: "file:///input.mlir"'
{
  send "$1" '{id: 1, method: "initialize", params: {capabilities: {}}}'
  send "$1" "{method: \"textDocument/didOpen\", params: {textDocument: {$document, languageId: \"mlir\", version: 1, \$text}}}"
  send "$1" "{id: 2, method: \"textDocument/hover\", params: {textDocument: {$document}, position: {line: 2, character: 3}}}"
  send "$1" '{id: 3, method: "shutdown"}'
  send "$1" '{method: "exit"}'
} | gc-mlir-lsp "${@:2}" | sed 's/Content-Length: [0-9]*\r$//' | jq -c .
