# shellcheck shell=bash
# Install steps that the test scripts share. Sourcing this moves to the top of the repository.
# Everything goes under .tools/, and is installed again only when its list of packages changes.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
tools=$PWD/.tools

# need COMMAND ADVICE
need() {
  if ! command -v "$1" >/dev/null; then
    echo "error: $1 is not on PATH. $2" >&2
    exit 2
  fi
}

# suite NAME ARG... runs an integration suite's tests. A -tags flag replaces those in GOFLAGS, and other
# tags than the build's would compile everything again.
suite() {
  local tags
  tags=$(go list -f '{{join context.BuildTags ","}}' runtime)
  exec go test -vet=off -tags "integration,$tags" -count=1 -timeout 20m "./test/integration/${1:?}" "${@:2}"
}

installed() { [[ -f $1/.packages && $(<"$1/.packages") == "${*:2}" ]]; }

# conda_install NAME PACKAGE... puts programs from conda-forge in .tools/NAME/bin.
conda_install() {
  local prefix=$tools/${1:?}
  shift
  installed "$prefix" "$@" && return
  need micromamba "Install it and run this again: it fetches $* from conda-forge."
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
  echo "$*" >"$prefix/.packages"
}

# debian_install NAME PACKAGE... unpacks Debian packages, and those that they need and this system lacks, in
# .tools/NAME. Unlike installing them, that needs no root and starts no service.
debian_install() {
  local prefix=$tools/${1:?} archive
  shift
  installed "$prefix" "$@" && return
  need apt-get "Run this on Debian or Ubuntu: it fetches $* from the system's archive."
  rm -rf "$prefix"
  mkdir -p "$prefix"/apt/{lists,archives}/partial
  local apt=(apt-get -qq -o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)" -o "Dir::State::Lists=$prefix/apt/lists" -o "Dir::Cache=$prefix/apt")
  "${apt[@]}" update
  "${apt[@]}" install --download-only --reinstall --no-install-recommends "$@"
  for archive in "$prefix"/apt/archives/*.deb; do dpkg-deb --extract "$archive" "$prefix"; done
  rm -rf "$prefix/apt"
  echo "$*" >"$prefix/.packages"
}

# pip_install NAME PACKAGE... makes the Python virtual environment .tools/NAME.
pip_install() {
  local prefix=$tools/${1:?}
  shift
  installed "$prefix" "$@" && return
  need python3 "Install Python 3.11 or later, with its venv module."
  python3 -m venv --clear "$prefix"
  "$prefix/bin/pip" install --quiet --disable-pip-version-check "$@"
  echo "$*" >"$prefix/.packages"
}

# npm_install NAME PACKAGE... puts programs from npm in .tools/NAME/node_modules/.bin.
npm_install() {
  local prefix=$tools/${1:?}
  shift
  installed "$prefix" "$@" && return
  need npm "Install Node.js 20 or later, and run this again: it fetches $* from npm."
  rm -rf "$prefix"
  npm install --prefix "$prefix" --loglevel error --no-audit --no-fund --ignore-scripts "$@"
  echo "$*" >"$prefix/.packages"
}

# maven_install NAME GROUP:ARTIFACT:VERSION[:CLASSIFIER]... puts jars from Maven Central, with all that they need, in .tools/NAME/lib.
maven_install() {
  local prefix=$tools/${1:?} coordinates group artifact version classifier
  shift
  installed "$prefix" "$@" && return
  need mvn "Install Maven and Java 17 or later, and run this again: it fetches $* from Maven Central."
  rm -rf "$prefix"
  mkdir -p "$prefix"
  {
    echo '<project><modelVersion>4.0.0</modelVersion>'
    echo '<groupId>fresnel</groupId><artifactId>tools</artifactId><version>0</version><dependencies>'
    for coordinates; do
      IFS=: read -r group artifact version classifier <<<"$coordinates"
      echo "<dependency><groupId>$group</groupId><artifactId>$artifact</artifactId><version>$version</version>${classifier:+<classifier>$classifier</classifier>}</dependency>"
    done
    echo '</dependencies></project>'
  } >"$prefix/pom.xml"
  mvn --batch-mode --quiet --file "$prefix/pom.xml" -DincludeScope=runtime -DoutputDirectory="$prefix/lib" \
    org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies
  echo "$*" >"$prefix/.packages"
}

# kafka_install gives harness.StartKafka its broker.
kafka_install() {
  need java "Install Java 17 or later: Kafka runs on it."
  maven_install kafka org.apache.kafka:kafka_2.13:4.4.0 org.slf4j:slf4j-simple:1.7.36
}

seaweed_install() {
  conda_install seaweedfs seaweedfs=4.18
}

# stock_install builds the stock Collector as .tools/stock/stock. It starts from our go.mod and takes the
# caller's GOFLAGS, so that the packages which both share are the same code, and are compiled only once.
stock_install() {
  local prefix=$tools/stock manifest=test/bench/stock-collector.yaml inputs modules
  inputs=$({ cat "$manifest" go.mod && go env GOVERSION GOFLAGS; } | cksum)
  installed "$prefix" "$inputs" && return
  rm -rf "$prefix" && mkdir -p "$prefix"
  go tool builder --config "$manifest" --skip-get-modules --skip-compilation
  cp go.mod go.sum "$prefix"
  modules=$(sed -n 's/.*gomod: \(.*\) \(.*\)/-require=\1@\2/p' "$manifest")
  # shellcheck disable=SC2086 # a flag for each module
  go -C "$prefix" mod edit -module example.com/stock $modules
  go -C "$prefix" build -mod=mod -ldflags '-s -w' -o stock .
  echo "$inputs" >"$prefix/.packages"
}
