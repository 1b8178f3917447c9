PRAGMA user_version = 1;
PRAGMA application_id = 1751741300;
BEGIN TRANSACTION;
CREATE TABLE alarm_checks (                  -- what tracings last said of a unit's alarms
    watch INTEGER NOT NULL REFERENCES watches, unit TEXT NOT NULL, content TEXT NOT NULL,
    PRIMARY KEY (watch, unit)
);
INSERT INTO "alarm_checks" VALUES(1,'Synthetic Unit','{"date":"2027-01-02","outcome":"undecided","advice":"check everything","n_patients":3,"n_unanswered":0,"mre_mm":0.5367614267124635,"mre_ci_mm":null,"accepted_mre_mm":0.5713504656993768,"worse":[],"check_by_hand":[],"alarms":["software version 2"],"films":["e7145deadc4978290d2bc4a2","432ff8880035cb593908473b","947ef8416a08a96f85439a4e"],"batch":1}');
CREATE TABLE changed_answers (
    watch INTEGER NOT NULL REFERENCES watches, digest TEXT NOT NULL, unit TEXT NOT NULL,
    points TEXT NOT NULL, moved_mm REAL, noticed TEXT NOT NULL, standing INTEGER NOT NULL,
    PRIMARY KEY (watch, digest)
);
CREATE TABLE files (stamp TEXT PRIMARY KEY, digest TEXT NOT NULL);
INSERT INTO "files" VALUES('975be68b894c36903aa58d2d71506454f02c2d91a8422258a61d7e3e63057f9b','e7145deadc4978290d2bc4a2');
INSERT INTO "files" VALUES('b15c95f864bd6e9089d14a51570a0230d16e7ccf656994d8032146476e1dcff1','432ff8880035cb593908473b');
INSERT INTO "files" VALUES('aa619566a688caeb37fb2798aabecbaea01e52dcab37c1fa8a6f7a509e5e158e','947ef8416a08a96f85439a4e');
CREATE TABLE films (
    id INTEGER PRIMARY KEY, digest TEXT NOT NULL, watch INTEGER NOT NULL REFERENCES watches,
    unit TEXT NOT NULL, batch INTEGER NOT NULL, bundled_model TEXT NOT NULL,
    tags TEXT NOT NULL, observation TEXT NOT NULL, UNIQUE (watch, digest)
);
INSERT INTO "films" VALUES(1,'e7145deadc4978290d2bc4a2',1,'Synthetic Unit',1,'727194cfaa1cea50718be3a665865534fc7b270f14055128b74fc473b45ded3c','{"make and model": "Synthetic Unit", "serial number": "", "station": "", "software version": "2", "bit depth": "8", "processing description": "", "pixel size": "0.22 mm", "matrix": "880 x 960"}','{"digest":"e7145deadc4978290d2bc4a2","date":null,"pose":[0,false],"head_mm":47.879,"spacing_xy_mm":[0.22,0.22],"ruler_over_tag":null,"doubt":0.4202,"points_px":{"S":[267.8,251.95],"N":[566.43,193.99],"Or":[511.39,322.23],"Po":[164.42,341.99],"A":[579.21,442.34],"B":[571.49,624.41],"Pog":[579.21,676.88],"Me":[555.06,712.9],"Gn":[575.22,699.99],"Go":[262.72,597.3],"LIT":[597.07,533.69],"UIT":[615.97,544.07],"Ls":[663.66,493.99],"Li":[660.54,568.97],"Sn":[652.86,437.97],"Pog''":[641.65,663.85],"PNS":[361.73,441.72],"ANS":[598.77,423.6],"Ar":[207.09,390.08]},"offsets_mm":{"S":[0.37,0.51],"N":[0.23,-0.36],"Or":[-0.13,0.15],"Po":[-0.63,0.09],"A":[0.01,1.16],"B":[-0.06,0.96],"Pog":[-0.49,0.5],"Me":[-0.14,0.16],"Gn":[-0.1,0.08],"Go":[0.13,0.51],"LIT":[0.38,0.04],"UIT":[0.61,-0.03],"Ls":[-0.95,-0.4],"Li":[-0.06,-0.78],"Sn":[0.02,0.6],"Pog''":[1.16,-0.32],"PNS":[0.33,1.17],"ANS":[-0.85,0.64],"Ar":[-0.48,-0.98]},"unsure":[],"in_doubt":null}');
INSERT INTO "films" VALUES(2,'432ff8880035cb593908473b',1,'Synthetic Unit',1,'727194cfaa1cea50718be3a665865534fc7b270f14055128b74fc473b45ded3c','{"make and model": "Synthetic Unit", "serial number": "", "station": "", "software version": "2", "bit depth": "8", "processing description": "", "pixel size": "0.22 mm", "matrix": "880 x 960"}','{"digest":"432ff8880035cb593908473b","date":null,"pose":[0,false],"head_mm":46.483,"spacing_xy_mm":[0.22,0.22],"ruler_over_tag":null,"doubt":0.4093,"points_px":{"S":[292.51,251.61],"N":[580.08,184.75],"Or":[528.94,312.3],"Po":[195.19,342.36],"A":[600.8,434.3],"B":[581.82,609.61],"Pog":[588.46,661.29],"Me":[565.73,694.37],"Gn":[584.13,682.71],"Go":[288.43,580.28],"LIT":[607.51,521.1],"UIT":[640.51,535.82],"Ls":[683.8,486.32],"Li":[670.54,564.78],"Sn":[670.29,429.95],"Pog''":[637.82,661.48],"PNS":[390.36,431.21],"ANS":[616.38,414.43],"Ar":[238.66,393.65]},"offsets_mm":{"S":[0.1,0.08],"N":[-0.15,-0.09],"Or":[-0.28,-0.38],"Po":[-0.27,-0.07],"A":[0.04,0.65],"B":[0.07,0.59],"Pog":[-0.02,0.48],"Me":[0.34,-0.28],"Gn":[0.27,-0.02],"Go":[0.54,0.24],"LIT":[-0.25,-0.29],"UIT":[-0.11,0.01],"Ls":[-0.31,-0.6],"Li":[0.29,0.93],"Sn":[-0.03,0.75],"Pog''":[-0.37,-0.3],"PNS":[1.2,0.04],"ANS":[-1.34,0.44],"Ar":[-0.1,0.2]},"unsure":["Li"],"in_doubt":null}');
INSERT INTO "films" VALUES(3,'947ef8416a08a96f85439a4e',1,'Synthetic Unit',1,'727194cfaa1cea50718be3a665865534fc7b270f14055128b74fc473b45ded3c','{"make and model": "Synthetic Unit", "serial number": "", "station": "", "software version": "2", "bit depth": "8", "processing description": "", "pixel size": "0.22 mm", "matrix": "880 x 960"}','{"digest":"947ef8416a08a96f85439a4e","date":null,"pose":[0,false],"head_mm":51.178,"spacing_xy_mm":[0.22,0.22],"ruler_over_tag":null,"doubt":0.4297,"points_px":{"S":[281.83,217.09],"N":[617.55,172.44],"Or":[544.41,309.0],"Po":[158.35,307.38],"A":[615.07,440.99],"B":[565.2,625.96],"Pog":[573.5,682.06],"Me":[546.48,717.52],"Gn":[565.63,705.9],"Go":[243.95,581.45],"LIT":[604.56,533.13],"UIT":[636.31,554.11],"Ls":[699.94,514.13],"Li":[671.31,582.19],"Sn":[700.48,444.87],"Pog''":[635.37,672.68],"PNS":[376.69,425.91],"ANS":[638.63,423.93],"Ar":[203.09,371.99]},"offsets_mm":{"S":[0.01,-0.39],"N":[0.01,0.11],"Or":[-0.09,0.06],"Po":[-0.93,-0.48],"A":[0.35,0.02],"B":[-0.57,0.83],"Pog":[0.11,0.66],"Me":[0.58,-0.0],"Gn":[-0.16,0.25],"Go":[0.86,0.33],"LIT":[0.49,-0.04],"UIT":[-0.81,-0.04],"Ls":[-0.23,0.8],"Li":[0.09,0.08],"Sn":[0.29,0.5],"Pog''":[-0.01,-1.83],"PNS":[1.43,0.37],"ANS":[-1.04,0.14],"Ar":[0.06,0.31]},"unsure":["LPM"],"in_doubt":null}');
CREATE TABLE tests (                         -- by which a test is known when it is judged again
    watch INTEGER PRIMARY KEY REFERENCES watches, content TEXT NOT NULL
);
INSERT INTO "tests" VALUES(1,'{"answers":{"Synthetic Unit":["e6695e3f68742a19","c512999db5dc9896","d72ff3ce8ad816cc","bbcd03d723d50489","ea608cfbddd9234f"]},"adapted":[]}');
CREATE TABLE units_acknowledged (            -- as `acknowledged`, for one unit alone
    watch INTEGER NOT NULL REFERENCES watches, unit TEXT NOT NULL, film INTEGER NOT NULL,
    PRIMARY KEY (watch, unit)
);
CREATE TABLE watches (                       -- one for each test, and for each adaptation of it
    id INTEGER PRIMARY KEY, accepted TEXT NOT NULL UNIQUE,
    batch INTEGER NOT NULL DEFAULT 1,        -- the run that has not yet finished
    model TEXT,                              -- the SHA-256 of the model that last answered
    acknowledged INTEGER NOT NULL DEFAULT 0, -- the last film before the charts began again
    acknowledged_on TEXT
);
INSERT INTO "watches" VALUES(1,'2027-01-02T17:35:16+00:00 8b33b5142ad52c62193ef311fc31dae98054f8a522ab5a1f587aaaa3dfc29a3c a481ce77c54a5759d28350428775cfff830f3a70564dc4a2de474a9232f32ee7',3,NULL,0,NULL);
COMMIT;
