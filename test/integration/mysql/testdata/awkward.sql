-- Ordinary tables that break profilers. Each must be profiled, or skipped with its reason.
SET sql_mode = '';

CREATE TABLE `order` (`values` int, `Unit Price` int, `a.b` int, `say ``hi```  int, `größe` int, `100%s?` int, t int, fresnel_0 int);
INSERT INTO `order` VALUES (0, 1, 2, 3, 4, 5, 6, 7);
CREATE TABLE `it's a \ table` (n int);
INSERT INTO `it's a \ table` VALUES (1);

CREATE TABLE extremes (huge double, big bigint unsigned, low bigint, exact decimal(65, 0), shipped datetime NOT NULL, due date);
INSERT INTO extremes VALUES (1.5e308, 18446744073709551615, -9223372036854775808, 1e64, '0000-00-00', '0000-00-00'),
                            (1.5e308, 18446744073709551615, -9223372036854775808, 3e64, '2024-01-01', '2024-05-00'),
                            (-1e200, 1, 1, 2e64, '2024-01-02', NULL);

CREATE TABLE odd_types (p point, b blob, bits bit(8), choices set('a', 'b'), clock time, yes bit(1), ok boolean);
INSERT INTO odd_types VALUES (point(1, 2), x'00ff', 200, 'a,b', '12:30', 1, 0);

CREATE TABLE digits (d int);
INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
CREATE VIEW counting AS SELECT a.d + 10 * b.d AS i FROM digits a, digits b;

-- Values that differ only to a collation, or only after the part that a sort looks at.
CREATE TABLE collated (word varchar(20) CHARSET latin1, essay text, mood enum('sad', 'gläd'), padded int(5) zerofill, kind varchar(9) CHARSET utf16);
INSERT INTO collated SELECT concat(elt(1 + i % 4, 'e', 'E', 'é', 'e'), i DIV 4, if(i % 4 = 3, ' ', '')), concat(i, repeat('x', 3000), i), 1 + i % 2, i % 2, concat('ü', i % 2)
FROM counting;

-- Two of these dates lie within the last two days, and in no window.
CREATE TABLE half_dated (created_at datetime NOT NULL, n int NOT NULL);
INSERT INTO half_dated SELECT timestamp '2024-04-30 00:00:00' + INTERVAL 20 * i MINUTE, 1 FROM counting;
INSERT INTO half_dated VALUES ('2024-05-00', 9), ('2024-05-00', 9), ('0000-00-00', 9);

CREATE TABLE parted (n int) PARTITION BY HASH (n) PARTITIONS 3;
INSERT INTO parted SELECT d FROM digits;

CREATE TABLE vacant (id int);
CREATE TABLE gone (n int);
CREATE VIEW broken AS SELECT n FROM gone;
DROP TABLE gone;
CREATE VIEW overflowing AS SELECT big + 1 AS bigger FROM extremes;
