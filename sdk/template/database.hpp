// As much of SQLite as the backend needs. Every failure is raised as a BackendError that names the file.
#pragma once

#include <cairn/plugin.hpp>

#include <sqlite3.h>

#include <map>
#include <memory>
#include <span>
#include <string>

/// One run of a prepared statement.
class Statement {
public:
    Statement(sqlite3_stmt* prepared, const std::string& action)
        : statement_(prepared, sqlite3_reset), action_(action) {}

    /// Sets ?1, ?2 and so on. Bytes are not copied.
    template <class... Values> void bind(const Values&... values) {
        int index = 0;
        (check(bind_one(++index, values)), ...);
    }
    /// Whether there is another row.
    bool step() { return check(sqlite3_step(statement_.get())) == SQLITE_ROW; }

    std::int64_t integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }
    std::string_view bytes(int column) const {
        const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
        return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
    }

    static int check(int code, const std::string& action) {
        if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return code;
        const std::string message = action + ": " + sqlite3_errstr(code);
        cairn::fail(code == SQLITE_CORRUPT ? cairn::corrupted(message) : cairn::io_error(message));
    }

private:
    int check(int code) const { return check(code, action_); }
    int bind_one(int index, std::int64_t value) { return sqlite3_bind_int64(statement_.get(), index, value); }
    int bind_one(int index, std::span<const char> bytes) {
        // SQLite would store a null pointer as NULL, which equals nothing.
        return sqlite3_bind_blob64(statement_.get(), index, bytes.empty() ? "" : bytes.data(), bytes.size(), nullptr);
    }

    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
    const std::string& action_;
};

/// One connection, for one thread at a time.
class Database {
public:
    Database(const std::string& path, int flags) : action_("use the database " + cairn::printable(path)) {
        sqlite3* opened = nullptr;
        const int code = sqlite3_open_v2(path.c_str(), &opened, flags, nullptr);
        connection_.reset(opened);
        Statement::check(code, action_);
        sqlite3_busy_timeout(opened, 60'000); // Processes take turns.
        run("PRAGMA synchronous = EXTRA");
    }

    void run(const std::string& sql) {
        Statement::check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr), action_);
    }

    template <class... Values> Statement query(const std::string& sql, const Values&... values) {
        auto& prepared = prepared_[sql];
        if (!prepared) {
            sqlite3_stmt* fresh = nullptr;
            Statement::check(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &fresh, nullptr), action_);
            prepared.reset(fresh, sqlite3_finalize);
        }
        Statement statement(prepared.get(), action_);
        statement.bind(values...);
        return statement;
    }

    /// Runs `body`, and makes all of its changes durable, or none.
    template <class Body> void transaction(const Body& body) {
        run("BEGIN IMMEDIATE");
        try {
            body();
            run("COMMIT");
        } catch (...) {
            sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
            throw;
        }
    }

private:
    std::string action_;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, sqlite3_close};
    std::map<std::string, std::shared_ptr<sqlite3_stmt>> prepared_;
};
